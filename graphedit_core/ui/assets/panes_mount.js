// Mounts a Drawing in Streamlit. It communicates with the review list through events on the window.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".drawing");
  root.style.setProperty("--height", data.height);
  const showScene = () => {
    root.drawing ??= new Drawing(root);
    root.drawing.onNodeClick = (id) => setTriggerValue("node", id);
    root.drawing.onEdgeClick = (key) => key && emitEvent("graphedit-edge-click", key);
    root.drawing.onHover = (highlight) => emitEvent("graphedit-edge-hover", highlight?.key);
    root.drawing.show(data.scene);
  };
  root.abortController?.abort();
  root.abortController = new AbortController();
  const { signal } = root.abortController;
  addEventListener("graphedit-row-hover", ({ detail }) => root.drawing?.setHighlight(detail), { signal });
  if (globalThis.vis) showScene();
  else addEventListener("graphedit-vis-ready", showScene, { signal, once: true });
  return () => {
    if (signal.aborted) return; // Streamlit can clean up a call after the one that replaced it has drawn
    root.abortController.abort();
    root.drawing?.destroy();
    root.drawing = null;
  };
}

// Receives a file in chunks, acknowledges each one, and saves the file once.
const OBJECT_URL_LIFETIME_MS = 60_000;

function decodeBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}

function saveFile(chunks, filename) {
  const href = URL.createObjectURL(new Blob(chunks, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}

export default function ({ data, setTriggerValue }) {
  // The state is on the window, because a change of page mounts the component again.
  const transfers = (window.grapheditTransfers ??= new Map());
  if (!transfers.has(data.id)) transfers.set(data.id, { chunks: [], nextOffset: 0 });
  const transfer = transfers.get(data.id);
  if (data.offset === transfer.nextOffset) {
    transfer.chunks.push(decodeBase64(data.base64));
    transfer.nextOffset = data.end;
    if (data.end === data.size) {
      transfer.nextOffset = null;
      saveFile(transfer.chunks.splice(0), data.filename);
    }
  }

  // Streamlit drops a message that another supersedes, so it is resent until the component gets new data.
  function acknowledge(timeout) {
    setTriggerValue("received", { id: data.id, end: data.end });
    window.grapheditRetryTimer = setTimeout(() => acknowledge(2 * timeout), timeout);
  }
  clearTimeout(window.grapheditRetryTimer);
  acknowledge(2000);
  return () => clearTimeout(window.grapheditRetryTimer);
}

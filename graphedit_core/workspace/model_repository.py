"""The fitted models of one workspace."""

from collections.abc import Iterable

import graphedit_core as ge
from graphedit_core.workspace.revisions import compute_revision
from graphedit_core.workspace.schema import MODEL_PARTS
from graphedit_core.workspace.store import WorkspaceStore

_PREVIOUS_PREFIX = "previous-models/"


class ModelRepository:
    """Models are stored without a revision, so a background fit never causes a conflict in an open tab."""

    def __init__(self, store: WorkspaceStore, token: str) -> None:
        self._store = store
        self._token = token
        self._cache: dict[str, tuple[bytes, ge.Model]] = {}

    def load_model(self, model_key: str) -> "ge.Model | None":
        """Return the model stored under `model_key`, or `None`. Decoding a model imports torch."""
        data = self._store.read_part(self._token, MODEL_PARTS[model_key])
        if data is None:
            return None
        cached_data, model = self._cache.get(model_key, (None, None))
        if model is None or cached_data != data:
            model = ge.Model.from_bytes(data)
            self._cache[model_key] = (data, model)
        return model

    def read_files(self) -> dict[str, bytes]:
        """Return the serialized models, by model key."""
        files = {}
        for model_key, part_name in MODEL_PARTS.items():
            if data := self._store.read_part(self._token, part_name):
                files[model_key] = data
        return files

    def get_revision(self, model_keys: Iterable[str]) -> str:
        """Return a revision that changes whenever the model under one of `model_keys` does."""
        files = [self._store.read_part(self._token, MODEL_PARTS[model_key]) for model_key in model_keys]
        return compute_revision([compute_revision(data) for data in files])

    def read_previous_files(self) -> dict[str, bytes]:
        """Return the model that was last discarded or replaced, by model key."""
        return self._store.read_parts(self._token, _PREVIOUS_PREFIX)

    def save_file(self, model_keys: Iterable[str], data: bytes | None) -> None:
        """Store the serialized model `data` under each of `model_keys`. `None` selects the pretrained model.

        The model that each key had is kept for `read_previous_files`, so saving that file reverts this call.
        """
        files = self.read_files()
        previous_files = self.read_previous_files()
        parts: dict[str, bytes | None] = {}
        for model_key in model_keys:
            replaced_data = files.get(model_key)
            if replaced_data == data:
                continue
            parts[MODEL_PARTS[model_key]] = data
            if replaced_data is not None or previous_files.get(model_key) == data:
                parts[_PREVIOUS_PREFIX + model_key] = replaced_data
        self._store.save(self._token, parts, revision=None)

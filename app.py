"""Start with `graphedit`, or with `streamlit run app.py`."""

from graphedit_core.ui.frame import run_app

run_app()

"""Offering to run a job again when its request is stored but the server no longer has the job."""

from functools import partial

import streamlit as st

from graphedit_core.ui import session, text
from graphedit_core.workspace.workspace import Workspace

# Other jobs have their page's name.
_PAGES_BY_JOB_NAME = {"twin": "synthesize", "fit": "model", "evaluate": "model", "pairs": "query"}


def show_restart_offers(workspace: Workspace) -> str | None:
    """Return the name of the page that shows a job, if the user has just restarted one."""
    requests = workspace.results.load_job_requests()
    queued_jobs = session.get_job_queue().get_jobs(workspace.token)
    for job_name, request in requests.items():
        if job_name in queued_jobs:
            continue
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            text.show_notice(f"The server stopped before this job's result was saved: {request.title}.", "warning")
            if st.button("Run it again", key=f"restart-{job_name}", type="primary"):
                session.action(request.restart)()
                return _PAGES_BY_JOB_NAME.get(job_name, job_name)
            dismiss = session.action(partial(workspace.results.save_job_request, job_name, None))
            st.button("Dismiss", key=f"dismiss-{job_name}", on_click=dismiss)
    return None

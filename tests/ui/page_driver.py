"""Helpers to read and operate a page under AppTest."""

import html
import json
import re
from base64 import b64decode

from graphedit_core.ui import session


def get_html(app):
    assert not app.exception
    return " ".join(element.proto.body for element in app.get("html"))


def get_text(app):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", get_html(app))).split())


def find_widget(elements, label_prefix):
    return next(element for element in elements if element.label.startswith(label_prefix))


def click_button(app, label):
    """Returns once any job that the button starts has finished."""
    find_widget(app.button, label).click().run()
    for job in session.get_job_queue().get_jobs(app.session_state["workspace"].token).values():
        assert job.wait(90)
        app.run()
    assert not app.exception


def get_component_data(app, component_name):
    """Return the data of the first mounted custom component with this name."""
    protos = [element.proto for element in app.get("bidi_component")]
    return json.loads(next(proto.json for proto in protos if proto.component_name == component_name))


def download_file(app, label):
    """Click a download button, and return the bytes that are sent to the browser."""
    click_button(app, label)
    chunk = get_component_data(app, "graphedit_download")
    app.session_state["download-transfers"].clear()  # as the browser's acknowledgement would
    return b64decode(chunk["base64"])


def open_session(new_app, token, page):
    """Open `page` in a new session, as a reload or a second tab does."""
    app = new_app()
    app.session_state["next-token"] = token
    return app.run().switch_page(f"pages/{page}.py").run()

"""The Streamlit page. Users' text goes through `st.html`, escaped, and never through Markdown."""

import sys
from html import escape
from pathlib import Path

import streamlit as st

from samesplit.app import loading
from samesplit.experiments.applying import Predictor
from samesplit.report.cards import prediction_card
from samesplit.tasks import TASKS, get_task

N_COLUMNS = 2

sample_models = st.cache_resource(show_spinner="Fitting the sample's models")(loading.sample_models)
ready_examples = st.cache_data(show_spinner=False)(loading.ready_examples)


def ask_for_input(task: str) -> list[str]:
    fields = get_task(task).input_fields
    example = st.selectbox("Ready examples", ready_examples(task), format_func=lambda x: x[0][:120])
    with st.form("input", border=False):
        boxes = [st.text_input] * (len(fields) - 1) + [st.text_area]
        parts = zip(boxes, fields, example, strict=True)
        texts = [box(field.capitalize(), text) for box, field, text in parts]
        st.form_submit_button("Run", type="primary")
    return texts


def show_outputs(predictors: dict[str, Predictor], texts: list[str]) -> None:
    given = tuple(texts) if len(texts) > 1 else texts[0]
    tints: dict[str, str] = {}
    for place, (name, predictor) in enumerate(predictors.items()):
        if place % N_COLUMNS == 0:
            columns = st.columns(min(N_COLUMNS, len(predictors)))
        with columns[place % N_COLUMNS].container(border=True):
            try:
                st.html(prediction_card(name, tints, **predictor.describe(given)))
            except ValueError as error:
                st.html(f"<b>{escape(name)}</b><p>{escape(str(error))}</p>")


def main() -> None:
    st.set_page_config(page_title="samesplit", layout="wide")
    st.title("samesplit", anchor=False)
    stored = loading.stored_models(tuple(map(Path, sys.argv[1:])))
    task = st.radio("Task", list(stored or TASKS), horizontal=True)
    if not stored:
        st.caption("These models learned from a few hundred model-written examples, so they err.")
    texts = ask_for_input(task)
    show_outputs(stored[task] if stored else sample_models(task), texts)


main()

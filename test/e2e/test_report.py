"""Opens the page of --report in a browser."""

import html
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import tensorflow as tf
from harness import SHAPES, convert, floats, refusal, skerry, trace, write_graph


def ask(script, page="report.html"):
    """What the function body `script` returns, in the loaded page."""
    probe = f"""<script>
        const all = (selector) => [...document.querySelectorAll(selector)];
        const type = (text) => {{
          all("#search")[0].value = text;
          all("#search")[0].dispatchEvent(new Event("input"));
        }};
        const answer = JSON.stringify((() => {{ {script} }})());
        document.documentElement.replaceChildren(`ANSWER${{answer}}`);</script>"""
    Path("probe.html").write_text(Path(page).read_text() + probe)
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--window-size=1400,900",
    ]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=browser", "--dump-dom"]
    done = subprocess.run(
        ["chromium", *flags, "probe.html"], capture_output=True, text=True, timeout=120, check=True
    )
    return json.loads(html.unescape(re.search(r">ANSWER(.*)</html>", done.stdout)[1]))


def test_a_conversion_shows_both_graphs_and_the_error_by_layer():
    np.save("pictures.npy", np.random.default_rng(0).random([8, 24, 24, 1]))
    lite = convert(SHAPES, "--quantize=int8", "--calibration=pictures.npy", "--report=report.html")
    labels, graphs, facts, details, scales = ask("""
        const labels = all(".node:not(.port) text:first-of-type").map((x) => x.textContent);
        const scale = () => all("#scene")[0].getCTM().a, before = scale();
        all("#zoom-in")[0].click();
        const scales = [before, scale()];
        type("fully_conn");
        return [labels, all("option").map((x) => x.textContent), all("#facts")[0].innerText,
                all("#details")[0].innerText, scales];""")
    assert labels == lite.ops and scales[1] > scales[0]
    assert "after: serving_default" in graphs and "before: serving_default" in graphs
    assert "Error by layer" in facts and "Heaviest layers" in facts
    assert "FULLY_CONNECTED" in details and "sequential/dense" in details


def test_names_stay_text():
    name = "</script><img src=x onerror=document.title=1><!-- $DATA"
    Path("model.pbtxt").write_text(
        'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'
        f'node {{ name: "{name}" op: "Abs" input: "x"'
        'attr { key: "T" value { type: DT_FLOAT } } }'
    )
    assert skerry("inspect", "model.pbtxt", "--input=x=2", "--report=report.html").returncode == 0
    images, title, details = ask("""
        type("onerror");
        return [all("img").length, document.title, all("#details")[0].textContent];""")
    assert (images, title) == (0, "model.pbtxt") and name in details


def test_a_long_graph_has_no_node_on_another():
    def blocks(x):
        for _ in range(700):
            x = tf.maximum(tf.sin(x), tf.cos(x))
        return x

    skerry("inspect", *write_graph(trace(blocks, floats(2))), "--report=report.html")
    places = np.array(ask('return all(".node").map((x) => [x.getCTM().e, x.getCTM().f]);'))
    distances = np.abs(places[:, None] - places)
    assert len(places) == 2102 and (distances < [168, 36]).all(-1).sum() == len(places)


def test_a_mismatch_is_reported_too():
    convert(*write_graph(trace(tf.sin, floats(4))), output="sin.tflite")
    convert(*write_graph(trace(tf.cos, floats(4))), output="cos.tflite")
    assert skerry("verify", "sin.tflite", "cos.tflite", "--report=report.html").returncode == 1
    facts = ask('return all("#facts")[0].innerText;')
    assert "The models differ" in facts and "Checked on skerry's evaluator" in facts


def test_a_report_replaces_no_model():
    assert ".html" in refusal(SHAPES, "--report=model.tflite")
    assert "missing/report.html" in refusal(SHAPES, "--report=missing/report.html")


def test_the_output_may_have_any_name():
    convert(SHAPES, "--to=tflite", "--report=report.html", output="model.bin")
    assert "CONV_2D" in Path("report.html").read_text()

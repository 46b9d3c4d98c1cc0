"""The text of definitions stays text in the reference, as two real renderers see it."""

import random
import re
from pathlib import Path

import pytest

from codegen.definitions import op, quoted
from opwright_codegen._markdown import safe_blocks

cmarkgfm = pytest.importorskip("cmarkgfm")
markdown_it = pytest.importorskip("markdown_it")

PIECES = [
    *("<x>", "</x>", "<x\n>", "<!--", "<?x", "<run:x>", "<", ">", "@x.y>", "&", "x", "run:x"),
    *("![i](https://x.y)", "![a]", "!", "[a](run:x)", "[a]: run:x", "[a]", "[", "]", "(", ")"),
    *("[a](https://x.y/", '[a](https://x.y "', '")', '"', "[a]: https://x.y", "[a][", ":", "[^"),
    *("`", "`", "`", "`", "``", "```", "~~~", "`<x>`", "`x`", "`![i](i)`", "`]: run:x`", "\\"),
    *("\n", "\n", "\n", "\n\n", "\r", " ", " ", "    ", "\t", "\u00a0", "- ", "1. ", "> ", "# "),
    *("|", "|", "a|b\n-|-\n", "https://x.y/", "www.x.y/", "*", "_", "\n===\n"),
]
OWN_TAGS = """
    a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong
    table tbody td th thead tr ul
    """
OPS = 600


def github(text):
    extensions = ["table", "autolink", "strikethrough"]
    unsafe = cmarkgfm.cmark.Options.CMARK_OPT_UNSAFE
    return cmarkgfm.markdown_to_html_with_extensions(text, unsafe, extensions)


def commonmark(text):
    renderer = markdown_it.MarkdownIt("commonmark").enable("table")
    renderer.validateLink = lambda address: True
    return renderer.render(text)


def intrusions(html):
    tags = set(re.findall(r"</?([^\s/>]*)", html)) - set(OWN_TAGS.split())
    return [*tags, *re.findall(r'href="run:[^"]*', html)]


def odd_op(number):
    draw = random.Random(number)

    def text():
        return quoted("".join(draw.choices(draw.sample(PIECES, 9), k=draw.randint(1, 14))))

    return op(
        f"Op{number}",
        f"summary: {text()} description: {text()} deprecation {{ explanation: {text()} }}",
        f'input_arg {{ name: "x" type: DT_FLOAT description: {text()} }}',
        f'attr {{ name: "s" type: "string" default_value {{ s: {text()} }} }}',
    )


@pytest.mark.parametrize("render", [github, commonmark])
def test_no_text_adds_html_images_or_scripts_to_the_pages(project, render):
    assert intrusions(render("<x> ![i](i) [a](run:x)")) != []
    project.write({"lib.pbtxt": "".join(map(odd_op, range(OPS)))})
    project.run("docs", "--ops=lib.pbtxt", "--out=ref")
    texts = (path.read_text("utf-8") for path in Path("ref").iterdir())
    pages = [render(text.partition("\n")[2]) for text in texts]  # The first line is our comment.
    assert [found for html in pages for found in intrusions(html)] == []
    assert len(re.findall(r"<h2>Op\d+</h2>", "".join(pages))) == OPS


@pytest.mark.parametrize("render", [github, commonmark])
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("`List<int>` and <b>", "<code>List&lt;int&gt;</code> and &lt;b&gt;"),
        ("x[0] is `a < b`, *not* `<b>`", "<code>a &lt; b</code>, <em>not</em> &lt;b&gt;"),
        (r"\<b> \\<b>", r"&lt;b&gt; \&lt;b&gt;"),
        ("[b](https://b.c) [c](c.md#d)", '<a href="https://b.c">b</a> <a href="c.md#d">c</a>'),
        ("[a](javascript:x)", "[a](javascript:x)"),
        ("[a]: javascript:x", "[a]: javascript:x"),
        ("![x](x.png)", "![x](x.png)"),
        ("```\n<kept>", "<code>&lt;kept&gt;\n</code>"),
        ("~~~\n```\n~~~\n<b>", "<p>&lt;b&gt;</p>"),
        ("a | b\n--|--\n`x|<b>`", "&lt;b&gt;"),
        ("~~~a|b\n-|-\n<b>", "&lt;b&gt;\n</code>"),
        ("[a](https://x.y/`) <b>`", "&lt;b&gt;"),
        ("https://x.y/`, <b>`", "&lt;b&gt;"),
    ],
)
def test_formatting_stays_and_markup_is_shown_as_text(render, text, shown):
    html = render(safe_blocks(text))
    assert shown in html
    assert intrusions(html) == []

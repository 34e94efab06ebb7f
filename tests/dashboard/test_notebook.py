"""`study.show()` as a notebook's output."""

from playwright.sync_api import expect

from mol_core import Study


def test_the_sliders_work_inline(page, studies):
    study = Study.load(studies / "two")
    page.set_content(study.show()._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.get_by_text(study.pick().id)).to_be_visible()
    why = page.get_by_text("only a trusted notebook")
    expect(why).to_be_hidden()
    frame.get_by_role("slider").first.press("End")
    expect(frame.get_by_text(study.pick({"north": 1}).id)).to_be_visible()
    # What a notebook does to output that it does not trust.
    page.locator("iframe").evaluate("it => it.remove()")
    expect(why).to_be_visible()

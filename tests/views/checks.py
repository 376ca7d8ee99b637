"""What the live dashboard and a saved report must both show."""

from playwright.sync_api import expect

KEY = "key-of-the-views-tests"
MARKUP = "</script><img src=x onerror=window.ran=1><script>window.ran=1</script><!--"
# Besides markup, names that JavaScript's own objects have.
LABELS = [MARKUP, "__proto__", "constructor", "a & 'b' $c 策略"]
PREAMBLE = "You are a careful programmer.\n" * 20
STRATEGIES = ["loop", "recursion", "formula"]


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def session_rows(page):
    return page.get_by_role("region", name="Sessions").locator("tbody tr")


def fact(page, name):
    return page.locator(f"dt:text-is('{name}') + dd")


def check_comparison(page):
    expect(page.locator(".big")).to_have_text("2.5×")  # 4 labels in 4 decodes, against 10
    expect(page.locator(".claim")).to_contain_text("fewer decodes")
    expect(page.locator(".hero svg .mark-rule.role-mark line")).to_have_count(1)
    expect(fact(page, "Solved at k = 4")).to_contain_text("100% against 100%")
    expect(card(page, "Solved, on each side").locator("svg")).to_be_visible()
    expect(card(page, "Labels and the latent").locator("li").first).to_be_visible()
    assert set(card(page, "Labels").locator("td:first-child").all_inner_texts()) == {*LABELS}


def check_session_page(page):
    expect(page.locator("h1")).to_have_text(f"0 {MARKUP}")
    latents = card(page, "Latents")
    points = latents.locator(".role-mark [aria-label*='status: labelled']")
    expect(points).to_have_count(5)
    colours = [point.get_attribute("fill") for point in points.all()]
    assert len(set(colours)) == 4 and colours[1] == colours[4]
    expect(latents.locator(".legend span")).to_have_text([*LABELS, "✕ invalid", "◇ pending"])
    expect(latents.locator(".mark-text.role-mark text")).to_have_text([*"0123456"])
    points.first.hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text(MARKUP)
    credit = card(page, "Worker credit").locator("td").all_inner_texts()
    assert credit == [MARKUP, "4", "3", "repeater", "2", "0"]
    assert card(page, LABELS[1]).locator("pre").first.inner_text() == f"if x:\n    {MARKUP}"
    expect(card(page, "Invalid decodes")).to_contain_text("a syntax error")


def check_what_went_wrong(page):
    """From the page of the study called training to the session that found nothing."""
    warnings = page.get_by_role("region", name="Warnings")
    expect(warnings).to_contain_text("from 4.00 in round 0 to 1.20 in round 5")
    expect(page.locator(".trend .mark-line path")).to_have_count(3)
    expect(card(page, "Labels that look like one")).to_contain_text('relabel({"Loop":"loop"})')

    rows = session_rows(page)
    expect(rows.first).to_contain_text("0 with care")
    page.get_by_role("button", name="Pending").click()
    expect(rows.first).to_contain_text("9 with care")
    page.get_by_label("Search").press_sequentially("CARE 17")
    expect(rows).to_have_count(1)
    expect(rows.locator(".chip")).to_have_text(["recursion", "formula"])
    expect(page.get_by_label("Search")).to_be_focused()
    page.get_by_label("Search").clear()
    expect(rows).to_have_count(25)
    for column in ("Coverage", "Invalid"):
        page.get_by_role("button", name="Prompt").click()
        expect(rows.first).to_contain_text("0 with care")
        page.get_by_role("button", name=column).click()
        expect(rows.first).to_contain_text("7 with care")
    check_fits_a_phone(page)

    rows.first.get_by_role("link").click()
    crosses = card(page, "Latents").locator(".role-mark [aria-label*='status: invalid']")
    expect(crosses).to_have_count(4)
    assert card(page, "Latents").locator("svg").bounding_box()["height"] > 300
    outputs = card(page, "Invalid decodes").locator("pre")
    expect(outputs).to_have_text([f"try {j} of round 5" for j in (1, 2, 0, 3)])
    page.get_by_role("link", name="← training").click()
    expect(rows.first).to_contain_text("7 with care")


def check_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function(
        "() => [...document.querySelectorAll('html, .card, .scroll')]"
        ".every((box) => box.scrollWidth <= box.clientWidth)"
    )

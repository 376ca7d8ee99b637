// A page is a list of [draw, ...data]. Parts whose data is as before stay put, scrolled as they are.

let shown = new Map();

function listSections(titles) {
  const nav = document.querySelector("nav");
  const listed = titles.length > 1 ? titles : [];
  if (nav.textContent === listed.join("")) return;
  const jump = (i) => () => document.querySelectorAll(".section")[i].scrollIntoView();
  nav.replaceChildren(...listed.map((title, i) => button(`to ${title}`, title, jump(i))));
}

function show(title, parts) {
  document.title = title ? `${short(title)} · latent-scout` : "latent-scout";
  const [main, focused, next] = [document.querySelector("main"), document.activeElement, new Map()];
  // Or the page jumps while figures redraw.
  main.style.minHeight = `${scrollY && scrollY + innerHeight - main.offsetTop}px`;
  for (const [draw, ...data] of parts.filter(Boolean)) {
    const key = draw.name + JSON.stringify(data);
    next.set(key, shown.get(key) ?? draw(...data));
  }
  for (const [key, node] of shown) {
    if (next.has(key)) continue;
    node.querySelectorAll(".figure").forEach((old) => old.drawn.then((view) => view?.finalize()));
    node.remove();
  }
  [...next.values()].forEach(
    (node, i) => main.children[i] === node || main.insertBefore(node, main.children[i] ?? null),
  );
  shown = next;
  listSections([...main.querySelectorAll(".section h2")].map((heading) => heading.textContent));
  if (focused.name) document.getElementsByName(focused.name)[0]?.focus({ preventScroll: true });
}

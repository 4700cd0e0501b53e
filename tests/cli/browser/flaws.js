(() => {
  // What makes the visible text hard to read. The contrast is that of WCAG 2.
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminance = colours => {
    for (const colour of ["white", ...colours]) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const linear = part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4;
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map(part => linear(part / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const [flaws, seen] = [new Set(), new Set()];
  if (document.documentElement.scrollWidth > innerWidth) flaws.add("the page is wider than the window");
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode());) {
    const node = text.parentElement;
    if (!text.data.trim() || !node.checkVisibility()) continue;
    const flaw = what => flaws.add(`${what}: ${text.data.slice(0, 40)}`);
    if (text.data.includes("`")) flaw("a backtick");
    const range = new Range();
    range.selectNode(text);
    const boxes = range.getClientRects();
    if (/^-?\d[\dxa-fp.+-]*$/.test(text.data) && boxes.length > 1 && !node.closest(".listing, .bits, .digest")) flaw("a broken number");
    if (boxes.length > 2 && text.data.length < 3 * boxes.length && !node.closest(".listing, pre")) flaw("squeezed");
    if (node.closest("svg") && boxes[0]?.height < 10) flaw("tiny");
    const chain = [];
    for (let it = node; it; it = it.parentElement) chain.unshift(it);
    const kind = chain.map(it => `${it.tagName} ${it.getAttribute("class")}`).join();
    if (seen.has(kind)) continue;
    seen.add(kind);
    const styles = chain.map(it => getComputedStyle(it));
    if (styles.some(style => style.opacity < 1)) flaw("translucent");
    const behind = styles.map(style => style.backgroundColor);
    const [back, front] = [behind, [...behind, styles.at(-1)[node.closest("svg") ? "fill" : "color"]]].map(luminance);
    const contrast = Math.max(back / front, front / back);
    if (contrast < 4.5) flaw(`a contrast of ${contrast.toFixed(2)}`);
  }
  return [...flaws];
})()

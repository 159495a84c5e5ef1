// Every change to the page is made in one function, which is how a card knows that it has moved.

let draw = () => {};
let frame = 0;

/** @param {() => void} drawPage */
export function drawWith(drawPage) {
  draw = drawPage;
  redraw();
}

export function redraw() {
  cancelAnimationFrame(frame);
  frame = 0;
  draw();
}

export function redrawSoon() {
  frame ||= requestAnimationFrame(redraw);
}

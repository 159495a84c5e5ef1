// Which parts of an element have been on screen. A jump to its end skips the middle, and so does not count.

/** Layout rounds to device pixels. */
const SLACK_PX = 2;
/** A page turn keeps this much of the last page, so that a line that was cut in half is seen whole. */
export const PAGE_OVERLAP_PX = 48;

export class SeenTracker {
  isComplete = false;
  #content;
  #height = 0;
  /** Stretches from the content's top, in order and apart. @type {[number, number][]} */
  #seen = [];

  /** @param {HTMLElement} content */
  constructor(content) {
    this.#content = content;
  }

  /** Call it whenever the content may have moved. */
  measure() {
    if (this.isComplete || document.hidden || document.querySelector("dialog[open]")) return;
    const box = this.#content.getBoundingClientRect();
    if (box.height === 0 || isCutOffSideways(box)) return;
    // The lines have wrapped anew, so the stretches no longer name the same words.
    if (Math.abs(box.height - this.#height) > SLACK_PX) [this.#seen, this.#height] = [[], box.height];
    const [top, bottom] = visibleBand(this.#content);
    if (bottom > top) this.#add(top - box.top, bottom - box.top);
    this.isComplete = this.firstUnseen >= this.#height - SLACK_PX;
  }

  /** In pixels from the content's top. */
  get firstUnseen() {
    const [from, to] = this.#seen[0] ?? [0, 0];
    return from > SLACK_PX ? 0 : to;
  }

  get share() {
    return this.isComplete ? 1 : this.#seen.reduce((sum, [from, to]) => sum + to - from, 0) / (this.#height || 1);
  }

  /** @param {number} from @param {number} to */
  #add(from, to) {
    const touched = this.#seen.filter(([start, end]) => start <= to + SLACK_PX && end >= from - SLACK_PX);
    const edges = [from, to, ...touched.flat()];
    this.#seen = this.#seen.filter((stretch) => !touched.includes(stretch));
    this.#seen.push([Math.min(...edges), Math.max(...edges)]);
    this.#seen.sort(([one], [other]) => one - other);
  }
}

/** As when the page is pinched larger: no line is then in view from end to end. @param {DOMRect} box */
function isCutOffSideways({ left, right }) {
  const { offsetLeft, width } = window.visualViewport ?? { offsetLeft: 0, width: innerWidth };
  return left < offsetLeft - SLACK_PX || right > offsetLeft + width + SLACK_PX;
}

/** The top and bottom of what no ancestor, screen edge or keyboard cuts off. @param {HTMLElement} element */
function visibleBand(element) {
  const { offsetTop, height } = window.visualViewport ?? { offsetTop: 0, height: innerHeight };
  let [top, bottom] = [offsetTop, offsetTop + height];
  for (let it = /** @type {HTMLElement | null} */ (element); it; it = it.parentElement) {
    const { overflowY, display } = getComputedStyle(it);
    if (it !== element && (overflowY === "visible" || display === "contents")) continue;
    const box = it.getBoundingClientRect();
    [top, bottom] = [Math.max(top, box.top), Math.min(bottom, box.bottom)];
  }
  return [top, bottom];
}

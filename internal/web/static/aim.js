// Knows what the user is aiming at, and refuses a click that cannot have been meant.

import { SETTLING } from './timing.js';
import { toast } from './ui/toast.js';

const CONTROLS = 'a, button, input[type=checkbox]';
const AFTER_TOUCH = 5000; // a finger cannot hover, but is likely to come back

/** @type {{ x: number, y: number, until: number } | null} */
let pointer = null;
/** @type {{ control: Element, time: number } | null} */
let intruder = null; // what has last moved under the pointer by itself
/** @type {Element | null} */
let clicked = null; // what the last single click was on

const place = () => (pointer && performance.now() < pointer.until ? pointer : null);

function pointedAt() {
  const at = place();
  return at && document.elementFromPoint(at.x, at.y);
}

/**
 * Reports whether the pointer or the keyboard's focus is within an element.
 * @param {Element} element
 */
export const isAimedAt = (element) => element.contains(pointedAt()) || element.querySelector(':focus-visible') !== null;

/** Is for when the pointer is where it is by chance, as after a click in a dialog. */
export function forgetPointer() {
  pointer = null;
}

/**
 * Runs a change to the document that the user has not asked for.
 * @param {() => void} draw
 */
export function underPointer(draw) {
  const before = pointedAt()?.closest(CONTROLS);
  draw();
  const control = pointedAt()?.closest(CONTROLS);
  if (control && control !== before) intruder = { control, time: performance.now() };
}

/** @param {PointerEvent} event */
function follow({ clientX, clientY, pointerType }) {
  pointer = { x: clientX, y: clientY, until: pointerType === 'touch' ? performance.now() + AFTER_TOUCH : Infinity };
}

/** @param {MouseEvent} event */
function vet(event) {
  const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
  if (event.detail === 1) clicked = control;
  if (!control || event.detail === 0) return; // the keyboard acts on what has the focus
  // The first half of a double click may have closed a dialog, and so uncovered another control.
  const repeated = event.detail > 1 && (control !== clicked || control.matches('.change, dialog button'));
  const moved = control === intruder?.control && performance.now() < intruder.time + SETTLING;
  if (repeated || moved) {
    event.preventDefault();
    event.stopPropagation();
  }
  if (moved && !repeated) toast('The page moved under the pointer, so that click did nothing.');
}

addEventListener('pointermove', follow);
addEventListener('pointerdown', follow);
addEventListener('click', vet, { capture: true });
document.documentElement.addEventListener('pointerleave', ({ pointerType }) => pointerType === 'touch' || forgetPointer());

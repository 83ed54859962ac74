// The keyboard. A menu or a button keeps its own keys only if the user came to it with Tab, so the
// page's keys go on working after a click on the toolbar.
'use strict';

let cameByTab = false;

function focusPanel() { byId(shown.view.tab ? 'table' : 'graph').focus(); }

/** Undoes one thing: a drag, the search, the zoom, or the selection in the timeline. */
function stepBack() {
  const {search, zoom, narrow, tab} = shown.view;
  if (timeline?.drag)
    timeline.cancel();
  else if (search)
    go({search : ''});
  else if (!tab && (zoom || narrow || graph.selected))
    graph.reset();
  else
    go({range : '', window : '', row : ''});
}

/** @type {Record<string, ((event: KeyboardEvent) => void)|undefined>} */
const PAGE_KEYS = {
  '/' : () => {
    searchField.focus();
    searchField.select();
  },
  'n' : event => goToMatch(event.shiftKey ? -1 : 1),
  'f' : () => shown.view.tab ? go({tab : ''}) : showTable(),
  'i' : () => byId('invert').click(),
  't' : switchTheme,
  'z' : () => byId('magnify').click(),
  'backspace' : () => shown.view.tab || graph.zoomOut(),
  'escape' : stepBack,
};

/** @param {KeyboardEvent} event */
function isForControl({key, target}) {
  if (target === searchField)
    return !['Escape', 'ArrowDown', 'ArrowUp'].includes(key);
  return cameByTab && (target instanceof HTMLSelectElement ||
                       (target instanceof HTMLButtonElement && key === 'Enter'));
}

/** @param {KeyboardEvent} event */
function press(event) {
  const {key, target} = event;
  cameByTab ||= key === 'Tab';
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing)
    return;
  if (target === searchField && key === 'Enter')
    goToMatch(event.shiftKey ? -1 : 1);
  if (isForControl(event))
    return;
  const action = PAGE_KEYS[key.toLowerCase()];
  action?.(event);
  if (!action && !(shown.view.tab ? table : graph).press(key))
    return;
  event.preventDefault();
  if (key !== '/')
    focusPanel();
}

document.addEventListener('keydown', press);
document.addEventListener('pointerdown', () => cameByTab = false);

// Draws the whole page from the view, and starts it.
'use strict';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');

function render() {
  const {theme, tab} = shown.view;
  const isDark = theme ? theme === 'dark' : prefersDark.matches;
  palette = isDark ? DARK : LIGHT;
  document.documentElement.classList.toggle('dark', isDark);
  byId('theme').textContent = isDark ? 'Light' : 'Dark';
  byId('graph').hidden = tab !== '';
  byId('functions').hidden = tab === '';
  hideTooltip();
  timeline?.render();
  graph.render();
  renderToolbar();
  if (tab) {
    graph.pointer = null;
    table.render();
    renderDetails();
  }
}

prefersDark.addEventListener('change', render);
addEventListener('popstate', () => show(viewInAddress()));
addEventListener('pageshow', event => event.persisted && render());
showHeading();
render();
focusPanel();

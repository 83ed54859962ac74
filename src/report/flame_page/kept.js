// Keeps the profile of a live page, one from /debug/pprof/flame, so that a reload shows it again.
// The page stores its data in the tab and adds `kept` to its address. The server answers such an
// address at once, with a page that has no data. The page's scripts are joined into one.
'use strict';

const KEPT_PREFIX = 'cpuprof ';
const isLive = location.protocol.startsWith('http') && location.pathname.endsWith('/flame');

/** @param {?string} id Null for the address that samples afresh. */
function keptAddress(id) {
  const address = new URL(location.href);
  const others = address.search.slice(1).split('&').filter(part => part && !/^kept=/.test(part));
  address.search = [...others, ...(id === null ? [] : [ `kept=${id}` ]) ].join('&');
  return address.href;
}

/**
 * Gives up the oldest profiles for room. Returns false if this one cannot be kept.
 * @param {string} text
 */
function keep(text) {
  const id = String(Date.now());
  const older = Object.keys(sessionStorage).filter(key => key.startsWith(KEPT_PREFIX)).sort();
  for (;;) {
    try {
      sessionStorage.setItem(KEPT_PREFIX + id, text);
      history.replaceState(null, '', keptAddress(id));
      return true;
    } catch {
      const oldest = older.shift();
      if (!oldest)
        return false;
      sessionStorage.removeItem(oldest);
    }
  }
}

/**
 * The page's data, which is empty while it is being sampled afresh.
 * @param {string} embedded
 */
function findData(embedded) {
  let text = embedded;
  let isKept = true;
  try {
    if (isLive && text)
      isKept = keep(text);
    else if (isLive)
      text =
          sessionStorage.getItem(KEPT_PREFIX + new URL(location.href).searchParams.get('kept')) ??
          '';
  } catch {
    isKept = false; // The browser's settings forbid storage.
  }
  if (isLive && !text)
    location.replace(keptAddress(null));
  return {text, isKept};
}

const embeddedText = document.getElementById('data')?.textContent?.trim() ?? '';
const pristineHtml = isLive ? document.documentElement.outerHTML : '';
const loaded = findData(embeddedText);

/** The browser's own command for saving would fetch the page without its data. */
function savePage() {
  const html = embeddedText
                   ? pristineHtml
                   : pristineHtml.replace(/<script id="data".*>/, tag => tag + loaded.text);
  const href = URL.createObjectURL(new Blob([ '<!DOCTYPE html>\n', html ], {type : 'text/html'}));
  Object.assign(document.createElement('a'), {href, download : 'flame.html'}).click();
}

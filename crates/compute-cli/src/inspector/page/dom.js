// Builds elements, and brings those on the page up to date in place. A string only ever becomes text.

/**
 * @typedef {Node | string | false | null | undefined} Leaf
 * @typedef {Leaf | (Leaf | Leaf[])[]} Child
 * @typedef {Record<string, string | number | boolean | undefined>} Attributes
 */

/**
 * An HTML element. An attribute that starts with `--` sets that CSS property.
 * @param {string} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  return children.flat(2).flatMap((child) => {
    if (!child) return [];
    return [typeof child === "string" ? new Text(child) : child];
  });
}

/**
 * Makes `parent` hold `children`, keeping each node that can stay, and with it focus, selection and
 * scroll. Elements are matched by `data-key`, or else in order. Listeners are not carried over.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, ...children) {
  reconcile(parent, nodes(children));
}

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function reconcile(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (let node = parent.lastChild; node; node = node.previousSibling) {
    const alike = spare.get(identity(node));
    if (alike) alike.push(node);
    else spare.set(identity(node), [node]);
  }
  const kept = wanted.map((node) => {
    const old = spare.get(identity(node))?.pop();
    if (old) update(old, node);
    return old ?? node;
  });
  for (const unused of spare.values()) for (const node of unused) node.remove();

  const focused = document.activeElement;
  let next = parent.firstChild;
  for (const node of kept) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  // Moving an element blurs it.
  if (focused !== document.activeElement && focused instanceof HTMLElement) {
    focused.focus({ preventScroll: true });
  }
}

/** @param {Node} node */
function identity(node) {
  return node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key")}` : "";
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The content security policy refuses the attribute, and allows the property.
    if (name === "style" && old instanceof HTMLElement) old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  reconcile(old, [...fresh.childNodes]);
}

/**
 * An element of index.html.
 * @template {Element} E
 * @param {string} id
 * @param {new () => E} type
 */
export function typed(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return typed(id, HTMLElement);
}

/**
 * The `data-NAME` of the element that an event happened in.
 * @param {Event} event
 * @param {string} name
 */
export function dataAt(event, name) {
  const element = event.target instanceof Element && event.target.closest(`[data-${name}]`);
  return element ? element.getAttribute(`data-${name}`) : null;
}

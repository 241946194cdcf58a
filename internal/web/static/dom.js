// Pages describe elements with h, and render makes the document match. A string
// only ever becomes a text node or an attribute's value, never markup.

const SVG = 'http://www.w3.org/2000/svg';

// h describes an element. Its tag may carry classes: 'td.number'. Children that
// are null, undefined or false are left out.
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split('.');
  const props = rest[0]?.constructor === Object ? { ...rest.shift() } : {};
  if (props.class) classes.push(props.class);
  props.class = classes.join(' ') || null;
  return new Description(name, props, present(rest));
}

class Description {
  constructor(name, props, children) {
    Object.assign(this, { name, props, children });
  }
}

const present = (children) => children.flat(Infinity).filter((c) => c != null && c !== false && c !== '');

const described = new WeakMap(); // each node's last description

const identity = (d) => (d instanceof Description ? `${d.name} ${d.props.key ?? ''}` : '#text');

// render keeps the nodes that it can, so a refresh costs no focus or selection.
export function render(parent, ...children) {
  const spare = Map.groupBy(parent.childNodes, (node) => identity(described.get(node) ?? h('foreign')));
  const nodes = present(children).map((d) => update(spare.get(identity(d))?.shift() ?? create(d, parent), d));
  for (const node of [...spare.values()].flat()) node.remove();

  // To move a node would blur it, so the others move round the one in focus.
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function create(d, parent) {
  if (!(d instanceof Description)) return document.createTextNode('');
  return document.createElementNS(d.name === 'svg' ? SVG : parent.namespaceURI, d.name);
}

function update(node, d) {
  const old = described.get(node);
  if (old === d) return node;
  described.set(node, d);
  if (!(d instanceof Description)) {
    node.data = d;
    return node;
  }
  for (const name of Object.keys({ ...old?.props, ...d.props })) {
    const value = d.props[name];
    if (name === 'key' || value === old?.props[name]) continue;
    if (name.startsWith('on')) node[name] = value;
    else if (name === 'value') node.value = value;
    else if (value == null || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? '' : value);
  }
  render(node, d.children);
  return node;
}

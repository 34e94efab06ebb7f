// The Streamlit component itself. It loads Plotly, the style and the page's modules from our own
// server, because whatever is part of the component travels again with every update.

const served = (path) => new URL(path, location.href).href;

function loadOnce(name, tag, properties) {
  window.paretoscopeLoaded ??= {};
  return (window.paretoscopeLoaded[name] ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement(tag), properties, { onload, onerror }));
  }));
}

export default function (component) {
  const root = component.parentElement.querySelector(".ps");
  const { plotly, web } = component.data;
  const loaded = Promise.all([
    import(served(`${web}/channel.js`)),
    loadOnce("plotly", "script", { src: served(plotly) }),
    loadOnce("style", "link", { rel: "stylesheet", href: served(`${web}/explorer.css`) }),
  ]);
  loaded.then(([page]) => root.isConnected && page.receive(root, component));
  return () => loaded.then(([page]) => page.close(root));
}

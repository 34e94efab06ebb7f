// The Streamlit component itself: it loads Plotly and the page's modules from our own server.

function loadPlotly(src) {
  window.plotlyLoaded ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return window.plotlyLoaded;
}

export default function (component) {
  const root = component.parentElement.querySelector(".ps");
  const served = (path) => new URL(path, location.href).href;
  const { plotly, channel } = component.data;
  const loaded = Promise.all([import(served(channel)), loadPlotly(served(plotly))]);
  loaded.then(([page]) => root.isConnected && page.receive(root, component));
  return () => loaded.then(([page]) => page.close(root));
}

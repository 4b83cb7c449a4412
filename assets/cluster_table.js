// Cells of the cluster table, built as elements so that users' text stays text.
(() => {
  const element = (...parts) => React.createElement(...parts);
  window.dashAgGridComponentFunctions = {
    ...window.dashAgGridComponentFunctions,
    ClusterName: ({ data }) =>
      element(
        "span",
        { className: "cluster-name", "data-group": data.id },
        element("span", { className: "swatch", style: { background: data.colour } }),
        element("b", null, data.id),
        data.fragile && element("span", { className: "muted small", title: data.fragile }, "fragile"),
      ),
    ClusterPath: ({ data }) =>
      element(
        "span",
        { className: "cluster-path", title: data.path },
        data.name && element("b", null, `${data.name}: `),
        data.has || (!data.lacks && data.path),
        data.has && data.lacks && "; ",
        element("span", { className: "muted" }, data.lacks),
      ),
  };
})();

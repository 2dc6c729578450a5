// Ask the site whether its settings, its list of lessons and its notebooks have changed, each time they are fetched.
// Left to itself, a browser goes on using its copies for hours or days, and would mix two editions.
(function () {
  var usual = window.fetch;
  window.fetch = function (resource, options) {
    var mayChange = /\.(json|ipynb)$/.test(resource.url || resource);
    return usual(resource, mayChange ? Object.assign({ cache: "no-cache" }, options) : options);
  };
})();

function main(n) {
  var width = 1 / n, x = width / 2, area = 0;
  for (var i = 0; i < n; i++) {
    area += 4 / (1 + x * x);
    x += width;
  }
  return Math.floor(area * width * 1e9);
}

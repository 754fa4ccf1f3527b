function main(n) {
  var pieces = [], total = 0;
  for (var i = 0; i < n; i++) pieces[i] = "item" + i;
  pieces = pieces.join(",").split(",");
  for (var i = 0, count = pieces.length; i < count; i++) total += pieces[i].length;
  return total;
}

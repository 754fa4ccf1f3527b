function main(n) {
  var table = new Map(), total = 0;
  for (var i = 0; i < n; i++) table.set(i * 7368787 % 1000000007, i);
  for (var i = 0; i < n; i++) total += table.get(i * 7368787 % 1000000007);
  return total;
}

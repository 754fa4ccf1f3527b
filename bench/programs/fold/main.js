function main(rounds) {
  var items = [], total = 0;
  for (var i = 0; i < 10000; i++) items.push(i);
  for (var round = 0; round < rounds; round++) {
    total = items.map(x => x * 2 + round).reduce((sum, x) => sum + x, total);
  }
  return total;
}

function main(n) {
  function safe(column, queens) {
    for (var distance = 1; queens !== null; queens = queens[1], distance++) {
      var queen = queens[0];
      if (queen === column || queen === column + distance || queen === column - distance) return false;
    }
    return true;
  }
  function place(row, queens) {
    if (row === n) return 1;
    var total = 0;
    for (var column = 0; column < n; column++) {
      if (safe(column, queens)) total += place(row + 1, [column, queens]);
    }
    return total;
  }
  return place(0, null);
}

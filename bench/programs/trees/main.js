function main(deepest) {
  function make(depth) { return depth === 0 ? [null, null] : [make(depth - 1), make(depth - 1)]; }
  function count(tree) { return tree[0] === null ? 1 : 1 + count(tree[0]) + count(tree[1]); }
  var lasting = make(deepest), total = 0;
  for (var depth = 4; depth <= deepest; depth += 4) {
    for (var times = 1 << (deepest - depth + 4); times > 0; times--) total += count(make(depth));
  }
  return total + count(lasting);
}

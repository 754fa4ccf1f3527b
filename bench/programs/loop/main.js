function main(n) {
  var sum = 0;
  for (var i = 0; i < n; i++) sum = (sum + i * 3) % 1000003;
  return sum;
}

void order(uchar *a, uchar *b) {
  uchar low = min(*a, *b);
  *b = max(*a, *b);
  *a = low;
}

kernel void median(global const uchar *src, global uchar *out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1), count = 0;
  uchar window[9];
  for (int j = -1; j <= 1; j++)
    for (int i = -1; i <= 1; i++)
      window[count++] = src[min(max(y + j, 0), height - 1) * width + min(max(x + i, 0), width - 1)];
  for (int i = 0; i < 5; i++)
    for (int j = i + 1; j < 9; j++) order(&window[i], &window[j]);
  out[y * width + x] = window[4];
}

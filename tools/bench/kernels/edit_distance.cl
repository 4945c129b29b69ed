#define LONGEST 32
kernel void edit_distance(global const uchar *words, global const int *lengths, constant uchar *query, global int *out,
                          int query_length) {
  int id = get_global_id(0), row[LONGEST + 1];
  for (int j = 0; j <= query_length; j++) row[j] = j;
  for (int i = 1; i <= lengths[id]; i++) {
    uchar letter = words[id * LONGEST + i - 1];
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= query_length; j++) {
      int best = min(min(row[j], row[j - 1]) + 1, diagonal + (letter != query[j - 1]));
      diagonal = row[j];
      row[j] = best;
    }
  }
  out[id] = row[query_length];
}

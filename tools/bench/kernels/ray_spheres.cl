typedef struct {
  float3 centre;
  float radius, albedo;
} Sphere;

typedef struct {
  float3 origin, direction;
} Ray;

typedef struct {
  float t;
  int sphere;
} Hit;

Hit trace(Ray ray, global const Sphere *spheres, int count) {
  Hit hit = {INFINITY, -1};
  for (int i = 0; i < count; i++) {
    float3 to = spheres[i].centre - ray.origin;
    float b = dot(to, ray.direction), d = b * b - dot(to, to) + spheres[i].radius * spheres[i].radius;
    if (d < 0) continue;
    float t = b - sqrt(d);
    if (t > 0.01f && t < hit.t) {
      hit.t = t;
      hit.sphere = i;
    }
  }
  return hit;
}

kernel void ray_spheres(global const Sphere *spheres, global float *out, int count, int n, int bounces) {
  int x = get_global_id(0), y = get_global_id(1);
  Ray ray = {(float3)(0), normalize((float3)((x + 0.5f) / n - 0.5f, (y + 0.5f) / n - 0.5f, 1))};
  float light = 0, weight = 1;
  Hit hit = trace(ray, spheres, count);
  while (hit.sphere >= 0) {
    Sphere s = spheres[hit.sphere];
    ray.origin += hit.t * ray.direction;
    float3 normal = normalize(ray.origin - s.centre);
    light += weight * s.albedo * fmax(dot(normal, (float3)(0, 0.6f, -0.8f)), 0.1f);
    if (--bounces == 0) break;
    ray.direction -= 2 * dot(ray.direction, normal) * normal;
    weight *= 0.5f;
    hit = trace(ray, spheres, count);
  }
  out[y * n + x] = light;
}

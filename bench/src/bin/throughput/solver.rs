//! Conjugate gradients for Poisson's equation on a square grid, with a new temporary for each intermediate result.

use cl_runtime::Kernels;

use crate::ways::{GROUP, Kernel, Way};

pub(crate) const SOURCE: &str = "
#define KERNEL(name) kernel void name(global float *x, global const float *y, global const float *z, float a, uint n)
#define EACH uint i = get_global_id(0); if (i < n)

KERNEL(add_scaled) { EACH x[i] += a * y[i]; }
KERNEL(scale_add) { EACH x[i] = a * x[i] + y[i]; }

// x = A y, on a grid with `a` columns.
KERNEL(laplace) {
    uint side = a;
    EACH x[i] = 4.1f * y[i] - (i % side > 0 ? y[i - 1] : 0) - (i % side + 1 < side ? y[i + 1] : 0)
        - (i >= side ? y[i - side] : 0) - (i + side < n ? y[i + side] : 0);
}

// Each group adds its part of the dot product of y and z to its element of x.
KERNEL(partial_dot) {
    local float sums[GROUP];
    uint own = get_local_id(0), part = (n + get_num_groups(0) - 1) / get_num_groups(0);
    uint start = get_group_id(0) * part, end = min(n, start + part);
    float total = 0;
    for (uint i = start + own; i < end; i += GROUP) total += y[i] * z[i];
    sums[own] = total;
    for (uint half_size = GROUP / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < half_size) sums[own] += sums[own + half_size];
    }
    if (own == 0) x[get_group_id(0)] += sums[0];
}";

const ITERATIONS: usize = 20;
const MOST_SUMS: usize = 4096;

#[derive(Kernels)]
pub(crate) struct Solver {
    pub add_scaled: Kernel,
    scale_add: Kernel,
    laplace: Kernel,
    partial_dot: Kernel,
}

impl Solver {
    /// Runs a kernel on each element of two vectors.
    pub(crate) fn each<W: Way>(
        way: &W,
        kernel: &Kernel,
        [x, y]: [&W::Buffer; 2],
        factor: f32,
        len: usize,
    ) {
        // SAFETY: each caller's vectors have `len` elements, and these kernels check their indices.
        unsafe { way.launch(kernel, [x, y, y], factor, len, len.div_ceil(GROUP)) }
    }

    fn dot<W: Way>(&self, way: &W, [x, y]: [&W::Buffer; 2], len: usize) -> f32 {
        let groups = len.div_ceil(4 * GROUP).min(MOST_SUMS);
        let sums = way.zeroed(groups);
        // SAFETY: each group has an element of `sums`.
        unsafe { way.launch(&self.partial_dot, [&sums, x, y], 0.0, len, groups) };
        way.read_all(&sums, groups).iter().sum()
    }

    /// Returns the squared residual, as a part of the first one. Only with `is_tuned` do we skip a needless fill, as C does.
    pub(crate) fn solve<W: Way>(
        &self,
        way: &W,
        right: &W::Buffer,
        side: usize,
        is_tuned: bool,
    ) -> f32 {
        let len = side * side;
        let [solution, residual, direction] = [(); 3].map(|()| way.zeroed(len));
        Self::each(way, &self.add_scaled, [&residual, right], 1.0, len);
        Self::each(way, &self.add_scaled, [&direction, right], 1.0, len);
        let first = self.dot(way, [&residual; 2], len);
        let mut squared = first;
        for _ in 0..ITERATIONS {
            // SAFETY: the next kernel writes every element.
            let image = if is_tuned { unsafe { way.uninitialized(len) } } else { way.scratch(len) };
            Self::each(way, &self.laplace, [&image, &direction], side as f32, len);
            let step = squared / self.dot(way, [&direction, &image], len);
            Self::each(way, &self.add_scaled, [&solution, &direction], step, len);
            Self::each(way, &self.add_scaled, [&residual, &image], -step, len);
            let next = self.dot(way, [&residual; 2], len);
            Self::each(way, &self.scale_add, [&direction, &residual], next / squared, len);
            squared = next;
        }
        squared / first
    }
}

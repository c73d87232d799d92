export type Release = readonly [major: number, minor: number, patch: number];

/** What follows the numbers, as in v1.31.4-eks-2d5f260, names a vendor's build and not a prerelease. */
export function releaseOf(version: string): Release | undefined {
  const [, major, minor, patch = '0'] = /^\s*v?(\d+)\.(\d+)(?:\.(\d+))?/.exec(version) ?? [];
  return major === undefined ? undefined : [Number(major), Number(minor), Number(patch)];
}

/** False if either is no version of Kubernetes. */
export function isOlderRelease(version: string, other: string): boolean {
  const [a, b] = [releaseOf(version), releaseOf(other)];
  return a !== undefined && b !== undefined && (a[0] - b[0] || a[1] - b[1] || a[2] - b[2]) < 0;
}

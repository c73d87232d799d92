export const MAX_NESTING = 200;
export const MAX_ITEMS = 1_000_000;
/** More keys than fit into an object that Kubernetes stores. */
export const MAX_KEYS = 200_000;
/** Five times what Kubernetes stores in a whole object. */
export const MAX_SCALAR_LENGTH = 8 * 1024 * 1024;
export const MAX_ALIAS_EXPANSION = 200_000;
export const MAX_ALIAS_TEXT = 64 * 1024 * 1024;

/** A fault at an offset in one document. Without a remedy of its own, it gets one for its likely cause. */
export class YamlError extends Error {
  readonly offset: number;
  readonly remedy: string | undefined;

  constructor(offset: number, message: string, remedy?: string) {
    super(message);
    this.offset = offset;
    this.remedy = remedy;
  }
}

export function refuseDepth(depth: number, offset: number): void {
  if (depth <= MAX_NESTING) return;
  throw new YamlError(offset, `nested more than ${MAX_NESTING} levels deep`, 'Flatten the document.');
}

export function refuseKeys(count: number, offset: number): void {
  if (count <= MAX_KEYS) return;
  throw new YamlError(
    offset,
    `a mapping of more than ${MAX_KEYS} keys`,
    'Kubernetes cannot store it. Split the object.',
  );
}

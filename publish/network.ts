import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIG_FILE } from '../config/file-name.ts';
import { InputError, type Place } from '../core/problems.ts';
import { parseReference, type Reference } from '../core/kube/image.ts';
import type { FetchContext } from '../io/context.ts';
import { defaultCacheDir } from '../io/user-folders.ts';

export type NetworkOptions = {
  readonly payload: string;
  /** Only its `registries` are read. Default: the bindata.yaml beside the payload or in the current folder, if any. */
  readonly config?: string;
  readonly onProgress: (message: string) => void;
};

export async function networkFor({ payload, config, onProgress }: NetworkOptions): Promise<FetchContext> {
  const file = config ?? [join(payload, '..', CONFIG_FILE), CONFIG_FILE].find((candidate) => existsSync(candidate));
  const { root = '.', registries } = file ? (await import('../config/registries.ts')).loadRegistries(file) : {};
  return { root, registries, cacheDir: defaultCacheDir(), offline: false, onProgress };
}

/** `what` is the flag or setting that the text comes from. It is not quoted, since it may hold credentials. */
export function referenceIn(text: string, what: string, place: Place = {}): Reference {
  const reference = text.includes('://') ? undefined : parseReference(text);
  if (reference) return reference;
  const remedy = 'Write it as registry/repository[:tag], in lower case and with no scheme or variable.';
  throw new InputError({ ...place, message: `${what} is not an image reference`, remedy });
}

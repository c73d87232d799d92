import type { KubeObject } from '../../core/kube/object.ts';
import { InputError } from '../../core/problems.ts';
import type { Manifest, TransformContext } from '../model/manifest.ts';
import { clean } from './clean.ts';
import { exclude } from './exclude.ts';
import { dropHooks } from './hooks.ts';
import { fillNamespaces } from './namespace.ts';
import { patches } from './patches.ts';

const SILENT = { placeOf: () => ({}), locate: () => undefined, warn: () => {}, matched: () => {} };

/** What the operator's settings leave of one object, as far as that can be told without the others. */
export function preview(
  object: KubeObject,
  known: Omit<TransformContext, keyof typeof SILENT>,
): KubeObject | undefined {
  const start: readonly Manifest[] = [{ object, origin: {} }];
  const [result] = [clean, fillNamespaces, exclude, patches, dropHooks].reduce((current, transform) => {
    try {
      return transform(current, { ...known, ...SILENT });
    } catch (error) {
      // A patch may count on what another transform adds. One that really does not fit is reported later.
      if (error instanceof InputError) return current;
      throw error;
    }
  }, start);
  return result?.object;
}

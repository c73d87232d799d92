import { groupOf, type KubeObject } from '../../core/kube/object.ts';
import type { Selector } from '../../core/generated/config.ts';
import type { Transform } from '../model/manifest.ts';
import { escapeRegExp } from './strings.ts';

export function matches({ group, kind, name, namespace }: Selector, object: KubeObject): boolean {
  return (
    (group === undefined || group === groupOf(object)) &&
    (kind === undefined || kind === object.kind) &&
    (namespace === undefined || namespace === object.metadata.namespace) &&
    (name === undefined || new RegExp(`^${name.split(/\*+/).map(escapeRegExp).join('.*')}$`).test(object.metadata.name))
  );
}

export const exclude: Transform = (manifests, { settings, matched }) =>
  manifests.filter(({ object }) => {
    const hits = [...(settings.exclude ?? []).entries()].filter(([, selector]) => matches(selector, object));
    for (const [index] of hits) matched('exclude', index);
    return hits.length === 0;
  });

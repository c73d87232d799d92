import { isObject, type Json } from '../../core/json/json.ts';
import { text } from '../../core/json/view.ts';
import { BINDINGS, CONFIG_MAP, ROLES, SECRET, SERVICE, SERVICE_ACCOUNT } from '../../core/kube/kinds.ts';
import { groupOf, isKind, type KubeObject } from '../../core/kube/object.ts';
import type { Format } from '../model/manifest.ts';
import { CSV } from './bundle.ts';

const READ_BY_KIND = [...ROLES, ...BINDINGS, CONFIG_MAP, SECRET, SERVICE, SERVICE_ACCOUNT];

/**
 * OLM knows these objects by their kind alone, so bundles are published with a missing, outdated or made-up apiVersion
 * on them. Plain files without a format are a bundle if they have a ClusterServiceVersion.
 */
export function withOlmApiVersion(value: Json, format: Format | undefined): Json {
  if (!isObject(value) || (format ?? 'bundle') !== 'bundle') return value;
  if (value['kind'] === CSV.kind) return { ...value, ...CSV };
  const known = format && READ_BY_KIND.find(({ kind }) => kind === value['kind']);
  const group = groupOf({ apiVersion: text(value['apiVersion']) ?? '' });
  return known && ['', groupOf(known)].includes(group) ? { ...value, ...known } : value;
}

/** operator-sdk copies a sample resource into a bundle if its kind is named like one of these. OLM never creates it. */
export const isStraySample = (object: KubeObject): boolean =>
  READ_BY_KIND.some(({ kind }) => kind === object.kind) && !isKind(object, ...READ_BY_KIND);

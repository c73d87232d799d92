/** An object does not say which payload it was written from, so without an inventory its content has to tell. */
import { at, entriesOf, equal, isObject, withValue, type Json } from '../../core/json/json.ts';
import { quantityOf } from '../../core/kube/defaults.ts';
import { leavesOf, valueAt } from '../../core/kube/field-sets.ts';
import { isOurs, managedFieldsOf } from '../../core/kube/managed-fields.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { groupBy, sum } from '../../core/lists.ts';
import type { Source } from '../model/change.ts';
import type { Installation } from '../model/installation.ts';
import { desire, manifestOf } from './desired.ts';
import { keepStamp } from './secret-hashes.ts';

const MISMATCH = -Infinity;
const QUANTITY_MAPS = ['limits', 'requests', 'hard', 'capacity'];

/** How many of the values that were asked for are there. The server adds defaults, and drops empty values. */
function agreement(asked: Json, value: Json | undefined, isQuantity = false): number {
  if (isObject(asked)) {
    const members = entriesOf(asked);
    return sum(members.map(([key, it]) => agreement(it, at(value, key), isQuantity || QUANTITY_MAPS.includes(key))));
  }
  if (Array.isArray(asked)) {
    if (asked.length === 0) return 0;
    const isAsLong = Array.isArray(value) && value.length === asked.length;
    return isAsLong ? sum(asked.map((item, place) => agreement(item, value[place]))) : MISMATCH;
  }
  return scalarAgreement(asked, value, isQuantity);
}

function scalarAgreement(asked: Json, value: Json | undefined, isQuantity: boolean): number {
  if (equal(asked, value) || (isQuantity && quantityOf(asked) === quantityOf(value))) return 1;
  return asked === null || (!asked && value === undefined) ? 0 : MISMATCH;
}

function likeness(source: Source, live: KubeObject, installation: Installation): number {
  const wanted = desire(source, live, installation, keepStamp).object ?? manifestOf(source);
  const ours = managedFieldsOf(live).find(isOurs)?.fieldsV1 ?? {};
  const added = ['f:ownerReferences', ...(source.entry.caFrom ? ['f:caBundle'] : [])];
  const written = leavesOf(ours).filter((path) => !added.some((member) => path.includes(member)));
  if (written.some((path) => valueAt(wanted, path) === undefined)) return MISMATCH;
  const content = withValue({ ...wanted, apiVersion: live.apiVersion }, ['metadata', 'ownerReferences'], undefined);
  return agreement({ ...content, status: undefined }, live);
}

/** The digests of the payloads that the whole object is as. Of two that it agrees with, the one that says more wins. */
export function payloadsLike(live: KubeObject, sources: readonly Source[], installation: Installation): string[] {
  const variants = [...groupBy(sources, ({ entry }) => entry.hash).values()].map((same) => ({
    digests: same.map(({ payload }) => payload.index.digest),
    score: same[0] ? likeness(same[0], live, installation) : MISMATCH,
  }));
  const best = Math.max(0, ...variants.map(({ score }) => score));
  return variants.filter(({ score }) => score === best).flatMap(({ digests }) => digests);
}

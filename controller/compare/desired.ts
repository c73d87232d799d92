import type { InstallationSpec } from '../../core/generated/installation.ts';
import { shortHash } from '../../core/hash.ts';
import { at, canonicalJson, equal, withValue } from '../../core/json/json.ts';
import { withoutHookAnnotations } from '../../core/kube/hooks.ts';
import {
  API_SERVICE,
  CRD,
  INSTALLATION,
  isWorkload,
  JOB,
  SECRET,
  STORAGE_CLASS,
  WEBHOOK_CONFIGURATIONS,
} from '../../core/kube/kinds.ts';
import { withoutIgnored } from '../../core/kube/ignored-fields.ts';
import { mayMentionImages } from '../../core/kube/image-mentions.ts';
import { isAutoscaled } from '../../core/kube/managed-fields.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { podSpecPath } from '../../core/kube/pods.ts';
import { keepMarkOf } from '../../core/kube/retention.ts';
import { withoutStringData } from '../../core/kube/secrets.ts';
import { foreignKeys } from '../../core/kube/values.ts';
import { SECRET_HASHES } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { parseObject } from '../../core/payload/payload.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import type { Desired, Source } from '../model/change.ts';
import type { Installation } from '../model/installation.ts';
import { annotatedAsHook } from './hooks.ts';
import { ignoredPaths } from './ignored.ts';
import { withMirrors } from './mirrors.ts';
import { overrideFor, replicasFor, withOverrides } from './overrides.ts';
import { withSitePatches } from './site-patches.ts';
import { without, yieldedFields } from './yielded.ts';

export const STAMP_PATH = ['spec', 'template', 'metadata', 'annotations', SECRET_HASHES];

/** Writes into a workload's Pod template which Secret values it runs with. */
export type Stamper = (workload: KubeObject, live: KubeObject | undefined, source: Source) => KubeObject;

function withSettings({ entry, payload }: Source, spec: InstallationSpec): ReturnType<typeof withSitePatches> {
  const isMain = layoutOf(payload).mainWorkloads.has(entry);
  return withSitePatches(withOverrides(objectOf(entry, payload), spec, entry.operator, isMain), spec, entry.operator);
}

export function overridden(source: Source, spec: InstallationSpec): KubeObject {
  return withMirrors(withSettings(source, spec).object, source, spec);
}

/** Why the Installation's settings cannot be put on an object, which is then not written at all. */
export function settingsFault(source: Source, spec: InstallationSpec): string | undefined {
  const isPatched = podSpecPath(source.entry) && overrideFor(spec, source.entry.operator).patches;
  return isPatched ? withSettings(source, spec).fault : undefined;
}

/** Undefined for an object that mentions no image that is mirrored. */
function withMentionsMirrored(source: Source, spec: InstallationSpec): KubeObject | undefined {
  const object =
    spec.imageMirrors && mayMentionImages(source.entry) ? objectOf(source.entry, source.payload) : undefined;
  const changed = object && withMirrors(object, source, spec);
  return equal(changed, object) ? undefined : changed;
}

/** The server stores none, and would take them for a change of an immutable field at every apply. */
function withoutEmptyParameters(storageClass: KubeObject): KubeObject | undefined {
  return equal(storageClass['parameters'], {}) ? withValue(storageClass, ['parameters'], undefined) : undefined;
}

/** Undefined for an object that is sent as its file has it. */
function adapted(
  source: Source,
  live: KubeObject | undefined,
  installation: Installation,
  stamp: Stamper,
): KubeObject | undefined {
  const { entry, payload } = source;
  if (
    isKind(entry, ...WEBHOOK_CONFIGURATIONS, API_SERVICE) &&
    installation.uid &&
    ![objectOf(entry, payload), live].some((object) => object && keepMarkOf(object))
  ) {
    // Garbage collection then removes them even if the controller goes first. Left behind, they would block the API.
    const owner = { ...INSTALLATION, name: installation.name, uid: installation.uid };
    return withValue(objectOf(entry, payload), ['metadata', 'ownerReferences'], [owner]);
  }
  if (isKind(entry, SECRET)) return withoutStringData(objectOf(entry, payload));
  if (isKind(entry, STORAGE_CLASS)) return withoutEmptyParameters(objectOf(entry, payload));
  if (phaseOf(entry) !== 'workloads') return withMentionsMirrored(source, installation.spec);

  const object = overridden(source, installation.spec);
  // A Job that deleted itself would leave no word of how it ended.
  if (isKind(entry, JOB)) return withValue(object, ['spec', 'ttlSecondsAfterFinished'], undefined);
  if (!isWorkload(entry)) return object;
  const yieldsReplicas = live && isAutoscaled(live) && replicasFor(installation.spec, entry) === undefined;
  return stamp(yieldsReplicas ? withValue(object, ['spec', 'replicas'], undefined) : object, live, source);
}

function asAdapted(source: Source, live: KubeObject | undefined, installation: Installation, stamp: Stamper): Desired {
  const { entry, payload } = source;
  const changed = adapted(source, live, installation, stamp) ?? annotatedAsHook(source);
  const yielded = yieldedFields(source, live);
  if (!changed && yielded.length === 0) return { ...source, hash: entry.hash.slice(0, 20) };
  const object = without(withoutHookAnnotations(changed ?? objectOf(entry, payload)), yielded);
  // An apply that gives up `data` removes every key in it that has no manager, as is so for others' stringData.
  const guardsData = live && isKind(live, SECRET) && !object['data'] && foreignKeys(live).length > 0;
  return { ...source, object: guardsData ? { ...object, data: {} } : object, hash: shortHash(canonicalJson(object)) };
}

/** The hashes of Secrets are never given away, since no rotation could end without them. */
function givingAway(wanted: KubeObject, live: KubeObject, ignored: readonly string[]): KubeObject {
  const rest = withoutIgnored(wanted, live, ignored);
  const stamp = isWorkload(wanted) ? at(wanted, ...STAMP_PATH) : undefined;
  return stamp === undefined ? rest : withValue(rest, STAMP_PATH, stamp);
}

/** The hash does not follow what others make of the fields that are given away. */
export function desire(
  source: Source,
  live: KubeObject | undefined,
  installation: Installation,
  stamp: Stamper,
): Desired {
  const [desired, ignored] = [
    asAdapted(source, live, installation, stamp),
    ignoredPaths(installation.spec, source.entry),
  ];
  if (ignored.length === 0) return desired;
  const whole = desired.object ?? manifestOf(source);
  const object = live ? givingAway(whole, live, ignored) : desired.object;
  return { ...desired, object, whole, ignored, hash: shortHash([desired.hash, ...ignored].join('\n')) };
}

/** A CRD is too large to keep parsed. */
export const manifestOf = ({ entry, payload }: Source): KubeObject =>
  isKind(entry, CRD) ? parseObject(payload, entry) : objectOf(entry, payload);

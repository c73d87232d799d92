import { shortHash } from '../../core/hash.ts';
import { API_FORMAT, API_FORMAT_ANNOTATION } from '../../core/install/crds.ts';
import { canonicalJson, equal, withValue, type JsonObject } from '../../core/json/json.ts';
import { INSTALLATION, NAMESPACE } from '../../core/kube/kinds.ts';
import { annotationOf, describeRef, identityOf, refOf, type KubeObject } from '../../core/kube/object.ts';
import * as names from '../../core/names.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { bytesOf, type Payload } from '../../core/payload/payload.ts';
import { InputError, suggest } from '../../core/problems.ts';
import { namespaceFault } from '../compare/target.ts';
import { installationRef, type Installation } from '../model/installation.ts';
import type { RecordStep } from '../model/step.ts';

/** The flags that set and clear the Installation's annotations. */
export type Gates = {
  readonly targetStage?: string;
  readonly infrastructureOnly?: boolean;
  readonly resume?: boolean;
  /** For a preview of this payload as `upgrade` would go to it, past any pin, suspension or gate. */
  readonly isPreview?: boolean;
};

const PAST_HOLDS = { targetVersion: undefined, suspend: undefined, rollbackOnFailure: undefined };

function refuseUnknownStage(stage: string, existing: Installation | undefined, { index }: Payload): void {
  const pinned = existing?.spec.targetVersion ? (existing.status.stages ?? []) : [];
  const stages = [...index.stages, ...pinned].map(({ name }) => name);
  if (stages.includes(stage)) return;
  throw new InputError({ message: `there is no stage "${stage}"`, remedy: suggest(stage, stages) });
}

/** The Installation as it will be once `apply` has set it up for this payload. */
export function asRequested(existing: Installation | undefined, payload: Payload, gates: Gates): Installation {
  const { targetStage, infrastructureOnly, isPreview, resume = isPreview } = gates;
  const move = existing && namespaceFault(existing, payload);
  if (move) throw new InputError({ message: move });
  if (targetStage !== undefined) refuseUnknownStage(targetStage, existing, payload);
  const installation: Installation = existing ?? {
    name: payload.index.name,
    generation: 0,
    origin: 'unmarked',
    spec: {},
    status: {},
  };
  const kept: Partial<Installation> = resume ? {} : installation;
  return {
    ...installation,
    spec: { ...installation.spec, ...(isPreview && PAST_HOLDS), payloadDigest: payload.index.digest },
    deploymentStage: infrastructureOnly ? names.INFRASTRUCTURE_ONLY : kept.deploymentStage,
    updateTargetStage: targetStage ?? kept.updateTargetStage,
  };
}

/** For a cluster that lacks the payload's namespace. */
export function planHome(payload: Payload): RecordStep {
  const ref = { ...NAMESPACE, name: payload.index.namespace };
  const entry = layoutOf(payload).byIdentity.get(identityOf(ref));
  const body = entry ? bytesOf(payload, entry) : { ...NAMESPACE, metadata: { name: ref.name } };
  return { action: 'setUp', ref, why: 'the Lease and the records are kept there', body };
}

/** For one of our own CRDs, or the admission policy. */
export function planOwnObject(object: KubeObject, live: KubeObject | undefined): RecordStep[] {
  const [ref, hash] = [refOf(object), shortHash(canonicalJson(object))];
  const format = Number(annotationOf(live, API_FORMAT_ANNOTATION) ?? 0);
  if (format > API_FORMAT) {
    const message = `format version ${format} is newer than this release of bindata reads (${API_FORMAT})`;
    throw new InputError({ file: describeRef(ref), message, remedy: 'Upgrade bindata.' });
  }
  if (annotationOf(live, names.CONTENT_HASH) === hash) return [];
  const body = withValue(object, ['metadata', 'annotations', names.CONTENT_HASH], hash);
  return [{ action: 'setUp', ref, why: `bindata needs it, and it is ${live ? 'out of date' : 'missing'}`, body }];
}

function annotationsOf({ deploymentStage, updateTargetStage }: Installation, absent?: null): JsonObject {
  return {
    [names.DEPLOYMENT_STAGE]: deploymentStage ?? absent,
    [names.UPDATE_TARGET_STAGE]: updateTargetStage ?? absent,
  };
}

function settingsOf(installation: Installation): JsonObject {
  const { payloadDigest } = installation.spec;
  return { metadata: { annotations: annotationsOf(installation, null) }, spec: { payloadDigest } };
}

export function planInstallation(existing: Installation | undefined, requested: Installation): RecordStep[] {
  const { name, spec } = requested;
  const [ref, why] = [installationRef(name), 'it names the payload and the gates'];
  if (existing) {
    const body = settingsOf(requested);
    return equal(settingsOf(existing), body) ? [] : [{ action: 'patchInstallation', ref, why, body }];
  }
  const metadata = { name, labels: { [names.INSTALLATION_LABEL]: name }, annotations: annotationsOf(requested) };
  return [{ action: 'createInstallation', ref, why, body: { ...INSTALLATION, metadata, spec } }];
}

import { API_FORMAT, API_FORMAT_ANNOTATION, ownCrds } from '../core/install/crds.ts';
import { gatePolicy } from '../core/install/gate-policy.ts';
import { canonicalJson, equal, withValue, type JsonObject } from '../core/json/json.ts';
import { INSTALLATION, NAMESPACE, ROLLOUT } from '../core/kube/kinds.ts';
import {
  CONTENT_HASH,
  DEPLOYMENT_STAGE,
  INFRASTRUCTURE_ONLY,
  INSTALLATION_LABEL,
  UPDATE_TARGET_STAGE,
} from '../core/names.ts';
import { annotationOf, describeRef, identityOf, refOf, type KubeObject } from '../core/kube/object.ts';
import { bytesOf, type Payload } from '../core/payload/payload.ts';
import { InputError, suggest } from '../core/problems.ts';
import type { Client } from './kube/client.ts';
import { hasCode } from './kube/errors.ts';
import { namespaceFault } from './plan/hold.ts';
import { layoutOf } from '../core/payload/layout.ts';
import { shortHash } from './compare/field-managers.ts';
import { installationOf, installationRef, type Installation } from './model/installation.ts';
import { backoff, sleep } from '../io/retry.ts';

/** The flags that set and clear the Installation's annotations. */
export type Gates = { readonly targetStage?: string; readonly infrastructureOnly?: boolean; readonly resume?: boolean };

/** The Installation as it will be once `apply` has set it up for this payload. */
export function asRequested(existing: Installation | undefined, payload: Payload, gates: Gates): Installation {
  const { index } = payload;
  const { targetStage, infrastructureOnly, resume } = gates;
  const move = existing && namespaceFault(existing, payload);
  if (move) throw new InputError({ message: move });
  const stages = [...index.stages, ...(existing?.spec.targetVersion ? (existing.status.stages ?? []) : [])].map(
    (s) => s.name,
  );
  if (targetStage !== undefined && !stages.includes(targetStage)) {
    throw new InputError({ message: `there is no stage "${targetStage}"`, remedy: suggest(targetStage, stages) });
  }
  const kept = resume ? undefined : existing;
  return {
    ...(existing ?? { name: index.name, generation: 0, status: {} }),
    spec: { ...existing?.spec, payloadDigest: index.digest },
    deploymentStage: infrastructureOnly ? INFRASTRUCTURE_ONLY : kept?.deploymentStage,
    updateTargetStage: targetStage ?? kept?.updateTargetStage,
  };
}

export async function readInstallation(client: Client, name: string): Promise<Installation | undefined> {
  const object = await client.get(installationRef(name));
  return object && installationOf(object);
}

/** The Lease lives there, so this is the one write that comes before it. */
export async function ensureHome(client: Client, payload: Payload): Promise<void> {
  const ref = { ...NAMESPACE, name: payload.index.namespace };
  if (await client.get(ref, { metadataOnly: true })) return;
  const entry = layoutOf(payload).byIdentity.get(identityOf(ref));
  await client.apply(ref, entry ? bytesOf(payload, entry) : { ...NAMESPACE, metadata: { name: ref.name } });
}

async function ensure(client: Client, object: KubeObject): Promise<void> {
  const [ref, hash] = [refOf(object), shortHash(canonicalJson(object))];
  const live = await client.get(ref, { metadataOnly: true });
  const format = Number(annotationOf(live, API_FORMAT_ANNOTATION) ?? 0);
  if (format > API_FORMAT) {
    const message = `format version ${format} is newer than this release of bindata reads (${API_FORMAT})`;
    throw new InputError({ file: describeRef(ref), message, remedy: 'Upgrade bindata.' });
  }
  if (annotationOf(live, CONTENT_HASH) === hash) return;
  await client.apply(ref, withValue(object, ['metadata', 'annotations', CONTENT_HASH], hash), { metadataOnly: true });
}

/** Does for a cluster without install/ what install/ would: our CRDs, the admission policy and the Installation. */
export async function ensureInstallation(client: Client, payload: Payload, gates: Gates): Promise<void> {
  const { name } = payload.index;
  await Promise.all(ownCrds().map((crd) => ensure(client, crd)));
  for (let attempt = 0; !client.discovery.serves(INSTALLATION) || !client.discovery.serves(ROLLOUT); attempt++) {
    await sleep(backoff(attempt, 20, 1000), client.signal);
    await client.discover();
  }
  const [existing] = await Promise.all([
    readInstallation(client, name),
    ...gatePolicy(payload.index).map((o) => ensure(client, o)),
  ]);
  const settingsOf = ({ deploymentStage, updateTargetStage, spec }: Installation): JsonObject => ({
    metadata: {
      annotations: { [DEPLOYMENT_STAGE]: deploymentStage ?? null, [UPDATE_TARGET_STAGE]: updateTargetStage ?? null },
    },
    spec: { payloadDigest: spec.payloadDigest },
  });
  const requested = asRequested(existing, payload, gates);
  if (existing && equal(settingsOf(existing), settingsOf(requested))) return;

  const annotations = {
    [DEPLOYMENT_STAGE]: requested.deploymentStage,
    [UPDATE_TARGET_STAGE]: requested.updateTargetStage,
  };
  const metadata = { name, labels: { [INSTALLATION_LABEL]: name }, annotations };
  try {
    // The server puts a plain create off for two seconds while its CRD is new. A patch touches only what it names.
    if (existing) await client.patch(installationRef(name), settingsOf(requested));
    else await client.apply(installationRef(name), { ...INSTALLATION, metadata, spec: requested.spec });
  } catch (error) {
    if (!hasCode(error, 422)) throw error;
    throw new InputError({ message: error.message.replace(/^.*denied request: /, '') });
  }
}

import { fields, text } from '../../core/json/view.ts';
import { withValue } from '../../core/json/json.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { describeRef, groupOf, type KubeObject } from '../../core/kube/object.ts';
import { addressesOf, dryRunRefOf, withoutWhatIsHeld } from '../../core/kube/successor.ts';
import { removalCommand } from '../compare/retention.ts';
import { isAllowed } from '../kube/access.ts';
import type { Client } from '../kube/client.ts';
import { ApiError, hasCode, unless } from '../kube/errors.ts';
import { asSuccessor, contentOf, type Write } from '../model/change.ts';

/** `code` is the API server's answer to the dry run. */
export type SuccessorFault = { readonly code?: number; readonly message: string };

const DRY_RUN = { dryRun: true, metadataOnly: true, attempts: 2 };

/**
 * Asks whether the object that is to replace `live` can be created. Only the server's yes gives undefined. A refusal
 * that may pass by itself is thrown.
 */
export async function successorFault(
  client: Client,
  write: Write,
  live: KubeObject,
): Promise<SuccessorFault | undefined> {
  const { ref, desired } = asSuccessor(write);
  const next = contentOf(desired);
  const left = `${describeRef(ref)} has to be recreated, and is left as it is`;
  try {
    const obstacle =
      (await tryCreating(client, write, withoutWhatIsHeld(next, live))) ?? (await taken(client, next, live));
    return obstacle === undefined ? undefined : { message: `${left}, because ${obstacle}` };
  } catch (error) {
    if (!(error instanceof ApiError) || !error.isPermanent) throw error;
    const refusal = `${left}, because a dry run of its successor is refused: ${error.messageAbout(ref)}`;
    const remedy = `If the controller lacks a permission, generate the payload again and apply its install/. If only the dry run is at fault, as when a quota still counts the old object, run: ${removalCommand(ref)}`;
    return { code: error.code, message: error.code === 403 ? `${refusal}. ${remedy}` : refusal };
  }
}

async function tryCreating(client: Client, { ref, desired }: Write, next: KubeObject): Promise<string | undefined> {
  const resource = client.discovery.pluralsFor(desired.payload)(ref);
  if (await isAllowed(client, { verb: 'create', group: groupOf(ref), resource, namespace: ref.namespace })) {
    // Only an apply refuses unknown fields and repeated keys, and it does so before it validates.
    await unless([422], client.apply(ref, next, DRY_RUN));
    // The server looks at the name last, after validation and admission.
    await client.create(ref, next, DRY_RUN).catch((error: unknown) => {
      if (!hasCode(error, 409) || error.reason !== 'AlreadyExists') throw error;
    });
    return undefined;
  }
  const standIn = dryRunRefOf(ref);
  const answer = await client.apply(standIn, withValue(next, ['metadata', 'name'], standIn.name), DRY_RUN);
  // With a resourceVersion it was an update, which says nothing about a create.
  return metadataOf(answer).resourceVersion
    ? `${describeRef(standIn)} is in the way of a dry run; delete that`
    : undefined;
}

const addressView = fields({ spec: fields({ parentRef: fields({ namespace: text, name: text }) }) });

/** A dry run does not look whether a Service's address is free. */
async function taken(client: Client, next: KubeObject, live: KubeObject): Promise<string | undefined> {
  const held = addressesOf(live).map(({ name }) => name);
  for (const ref of addressesOf(next).filter((it) => !held.includes(it.name) && client.discovery.serves(it))) {
    const address = await client.get(ref);
    const { namespace, name } = addressView(address).spec.parentRef;
    if (address) return `the address ${ref.name} belongs to ${namespace}/${name}; choose another`;
  }
  return undefined;
}

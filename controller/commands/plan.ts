import { mapLimited } from '../../core/lists.ts';
import type { ObjectRef } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Notice } from '../../core/generated/installation.ts';
import { readInstallation, type Gates } from '../bootstrap.ts';
import { holdsData, isImmutableChange } from '../apply/immutable.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { bodyOf, contentOf } from '../compare/desired.ts';
import { diffOf, removalsOf, type FieldChange } from '../compare/diff.ts';
import { foreignFields } from '../compare/field-managers.ts';
import { makePlan, verdictsOf } from '../plan/plan.ts';
import type { Block } from '../model/snapshot.ts';
import type { Step } from '../compare/object.ts';
import { conflicts } from '../check/preflight.ts';
import type { Permits } from '../observe/observe.ts';
import { preview } from './preview.ts';

export type Change = ObjectRef & {
  readonly action: Step['action'] | 'recreate';
  readonly operator?: string;
  readonly stage?: string;
  readonly fields: FieldChange[];
  readonly warning?: string;
};

export type Forecast = {
  readonly name: string;
  readonly deployedVersion?: string;
  readonly targetVersion: string;
  readonly changes: Change[];
  /** Where `apply` would stop as asked. */
  readonly held?: string;
  /** Why `apply` would stall. */
  readonly blocks: Block[];
  readonly notices: Notice[];
};

async function changeOf(client: Client, step: Step): Promise<Change> {
  const change = { action: step.action, ...step.ref, operator: step.operator, stage: step.stage, fields: [] };
  const live = step.action === 'prune' || !step.live ? undefined : await client.get(step.ref);
  if (step.action === 'prune' || !live) return change;

  const strays = foreignFields(live, step.action === 'adopt');
  const removals = strays.flatMap(({ fields }) => removalsOf(live, contentOf(step.desired), fields));
  try {
    const next = await client.apply(step.ref, bodyOf(step.desired), { dryRun: true, attempts: 2 });
    return { ...change, fields: [...diffOf(live, next, false), ...removals] };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // The dry run cannot take the preparing steps that `apply` takes, so its refusal need not be the last word.
    const fields = [...diffOf(live, contentOf(step.desired), true), ...removals];
    if (!isImmutableChange(error)) {
      const why = live.kind === 'Secret' ? `${error.code}` : error.message;
      return { ...change, fields, warning: `the server refused a dry run: ${why}` };
    }
    return holdsData(live)
      ? {
          ...change,
          fields,
          warning: 'an immutable field changes and the object holds data, so apply would stall here',
        }
      : { ...change, fields, action: 'recreate' };
  }
}

/** The steps that `apply` would run if everything became ready in its turn. */
export async function plan(client: Client, payload: Payload, options: Gates & Permits): Promise<Forecast> {
  const { name } = payload.index;
  const [existing] = await Promise.all([readInstallation(client, name), client.discover()]);
  const situation = await preview(client, payload, existing, options);
  const planned = makePlan({ ...situation, blocks: [] }, 'forecast');
  const { hold, steps, target } = planned;
  const faults = [
    ...(hold && hold.cause !== 'asked' ? [hold] : []),
    ...(situation.blocks.length > 0 ? situation.blocks : conflicts(planned)),
  ];
  const isSuspended = situation.installation.spec.suspend === true;
  return {
    name,
    deployedVersion: existing?.status.deployedVersion,
    targetVersion: target.index.version,
    changes: isSuspended ? [] : await mapLimited(steps, 2, (step) => changeOf(client, step)),
    held: isSuspended ? 'The Installation is suspended' : hold?.cause === 'asked' ? hold.message : undefined,
    blocks: faults.map(({ reason, message }) => ({ reason, message })),
    notices: verdictsOf(planned).flatMap(({ notice }) => notice ?? []),
  };
}

import type { Notice } from '../../core/generated/installation.ts';
import { at } from '../../core/json/json.ts';
import { text } from '../../core/json/view.ts';
import { isBuiltIn, LEASE } from '../../core/kube/kinds.ts';
import { annotationOf, describeRef, identityOf, refOf, type ObjectRef } from '../../core/kube/object.ts';
import { describePermission, type Permission } from '../../core/kube/rbac.ts';
import { summarize, unique } from '../../core/lists.ts';
import { controllerName, MIGRATING } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { FailedError } from '../../core/problems.ts';
import { differencesFromOlm, objectionsToMigrate } from '../compare/olm-objections.ts';
import { csvsOf, subscriptionsOf } from '../compare/olm-operators.ts';
import { missingPermissions } from '../kube/access.ts';
import type { Client } from '../kube/client.ts';
import type { Block } from '../model/findings.ts';
import { installationOf, installationRef, type Installation, type Permits } from '../model/installation.ts';
import type { OlmStep } from '../model/olm.ts';
import { observeOlm, permissionsToObserveOlm } from '../observe/olm.ts';
import { permissionsForOlm } from '../plan/olm-describe.ts';
import { forecastOlm, type OlmForecast } from '../plan/olm.ts';
import { plan, WOULD_STALL, type Forecast, type ForecastChange } from './plan.ts';

export type MigrateForecast = OlmForecast & {
  /** The Subscriptions and ClusterServiceVersions of the payload's operators. */
  readonly found: readonly (ObjectRef & { readonly operator: string })[];
  /** What `plan --adopt` gives once OLM has let go, with the blocks and notices of all three parts. */
  readonly adoption: Forecast;
  /** Whether a controller holds the Lease, so that the adopting is left to it. */
  readonly hasController: boolean;
};

export async function isHeldByController(client: Client, { index }: Payload): Promise<boolean> {
  const lease = await client.get({ ...LEASE, namespace: index.namespace, name: controllerName(index.name) });
  return text(at(lease, 'spec', 'holderIdentity'))?.startsWith('controller_') === true;
}

/** The steps before and after a controller's adoption. A setting that someone else made stays. */
export async function adoptionSettings(
  client: Client,
  { index }: Payload,
  hasController: boolean,
): Promise<OlmForecast> {
  const ref = installationRef(index.name);
  const object = await client.get(ref);
  const isNeeded = hasController && object !== undefined && !installationOf(object).spec.adopt;
  const isOurs = isNeeded || annotationOf(object, MIGRATING) !== undefined;
  const step = (action: 'allowAdoption' | 'endAdoption', why: string): OlmStep => ({ action, ref, why });
  return {
    before: isNeeded ? [step('allowAdoption', 'the controller runs, and does the adopting')] : [],
    after: isOurs ? [step('endAdoption', 'it was set only for this')] : [],
  };
}

async function lacks(client: Client, needed: readonly Permission[]): Promise<Block[]> {
  const missing = unique((await missingPermissions(client, needed)).map(describePermission));
  const message = `Missing rights: ${summarize(missing, 10, '; ')}. Use an account that has them, such as a cluster-admin`;
  return missing.length > 0 ? [{ reason: 'MissingRights', message }] : [];
}

/**
 * Other refusals of a dry run may pass once the earlier steps are done, and so may the denial of a custom resource,
 * which the operator's next version will judge.
 */
function refusalOf({ warning = '', ...change }: ForecastChange): Block[] {
  const isFinal = warning.startsWith(WOULD_STALL) || (isBuiltIn(change) && /denied (the )?request/.test(warning));
  return isFinal ? [{ reason: 'WriteRefused', message: `${describeRef(change)} cannot be adopted: ${warning}` }] : [];
}

/** What `apply` may do, but `migrate` must not: stop halfway, or end a conversion. */
function unfinishable({ held, steps, changes }: Forecast): Block[] {
  const conversions = steps.filter(({ action }) => action === 'removeConversion');
  return [
    ...(held ? [{ reason: 'Held', message: `${held}. Nobody would manage the operators that are held back` }] : []),
    ...changes.flatMap(refusalOf),
    ...conversions.map(({ ref }) => ({
      reason: 'ConversionOff',
      message: `The payload would switch off the conversion of ${describeRef(ref)}. Migrate to a payload that has it, and update afterwards`,
    })),
  ];
}

/** The forecast was made before our own steps, so it would create what those create. */
function afterCreations(forecast: Forecast, earlier: readonly OlmStep[]): Forecast {
  const created = new Set(earlier.flatMap(({ action, ref }) => (action === 'create' ? identityOf(ref) : [])));
  const why = 'it was created without rules';
  return {
    ...forecast,
    changes: forecast.changes.map((it) => (created.has(identityOf(it)) ? { ...it, action: 'adopt' } : it)),
    steps: forecast.steps.map((it) =>
      it.action === 'create' && created.has(identityOf(it.ref)) ? { ...it, action: 'adopt', why } : it,
    ),
  };
}

function otherPayload({ spec }: Installation, { index }: Payload): Block[] {
  const message = `The controller is to install payload ${spec.payloadDigest?.slice(0, 12)}, and this is ${index.digest.slice(0, 12)}. Give its folder with --payload, or apply this one's install/ first`;
  return (spec.payloadDigest ?? index.digest) === index.digest ? [] : [{ reason: 'OtherPayload', message }];
}

function refuseFreshInstall({ steps }: Forecast, existing: Installation | undefined, { index }: Payload): void {
  if (existing?.spec.payloadDigest === index.digest || steps.some(({ why }) => why.endsWith('by OLM'))) return;
  throw new FailedError({
    message: `OLM has installed none of the operators of ${index.name} on this cluster`,
    remedy: 'Check the context. To install the payload, run "bindata apply".',
  });
}

/** Everything that `migrate` would do, and all that speaks against it. Writes nothing. */
export async function forecastMigrate(client: Client, payload: Payload, permits: Permits): Promise<MigrateForecast> {
  await client.discover();
  const blind = await lacks(client, permissionsToObserveOlm(client, payload));
  if (blind.length > 0) throw new FailedError(blind);
  const [state, object] = await Promise.all([
    observeOlm(client, payload),
    client.get(installationRef(payload.index.name)),
  ]);
  const existing = object && installationOf(object);
  const hasController = existing !== undefined && (await isHeldByController(client, payload));
  // A controller goes by its Installation alone.
  const allowDataLoss = hasController ? [] : permits.allowDataLoss;
  const adoption = await plan(client, payload, { allowDataLoss, adopt: true, isLeavingOlm: true });

  const [own, settings] = [forecastOlm(state, payload), await adoptionSettings(client, payload, hasController)];
  if (own.before.length + own.after.length === 0) refuseFreshInstall(adoption, existing, payload);
  // The engine itself deletes a Secret that is in the way of a certificate.
  const pruned = new Set(adoption.steps.flatMap(({ action, ref }) => (action === 'prune' ? identityOf(ref) : [])));
  const before = [...own.before, ...settings.before];
  const after = [...settings.after, ...own.after.filter(({ ref }) => !pruned.has(identityOf(ref)))];
  const blocks = [
    ...objectionsToMigrate(state, payload, existing?.spec),
    ...(await lacks(client, permissionsForOlm([...before, ...after], state, client.discovery.pluralsFor(payload)))),
    ...(hasController ? otherPayload(existing, payload) : []),
    ...unfinishable(adoption),
    ...adoption.blocks,
  ];
  const notices: Notice[] = [...differencesFromOlm(state, payload), ...adoption.notices];
  const found = [...subscriptionsOf(state, payload), ...csvsOf(state.csvs, payload)].map((it) => ({
    ...refOf(it.object),
    operator: it.operator.name,
  }));
  return {
    found,
    before,
    after,
    hasController,
    adoption: { ...afterCreations(adoption, before), held: undefined, blocks, notices },
  };
}

import { STORABLE_LIMIT } from '../core/crd/size.ts';
import { counted, groupBy, summarize, unique } from '../core/lists.ts';
import type { Break, CrdSize, ObjectFinding, Report, Severity, SkippedEdge } from '../core/generated/report.ts';
import { LEVELS } from './findings/sizes.ts';
import type { Settings } from './settings.ts';

type Verdict = Pick<Report, 'verdict' | 'failures' | 'cautions'>;
export type Findings = Omit<Report, keyof Verdict>;

/** Sums the findings up in a few sentences. Each kind of finding gives one, however many there are. */
export function verdictOf(findings: Findings, { failAt }: Settings): Verdict {
  const fails = ({ level }: CrdSize): boolean => failAt !== 'never' && LEVELS.indexOf(level) >= LEVELS.indexOf(failAt);
  const failures = [
    ...aboutCrds(findings.crds.filter(fails), `at or above the ${failAt} size level`),
    ...aboutBreaks(findings.breaks.filter(({ allowed }) => !allowed)),
  ];
  const cautions = [
    ...sizeCautions(findings.crds.filter((crd) => !fails(crd))),
    ...permissionCautions(findings),
    ...changeCautions(findings),
    ...(findings.offGraph ?? []).map(offGraphCaution),
  ];
  if (failures.length > 0) return { verdict: 'fail', failures, cautions };
  return { verdict: cautions.length > 0 ? 'review' : 'pass', failures, cautions };
}

function about(names: readonly string[], noun: string, what: string): string[] {
  const distinct = unique(names);
  return distinct.length === 0 ? [] : [`${counted(distinct.length, noun)} ${what}: ${summarize(distinct, 3)}.`];
}

function aboutCrds(crds: readonly CrdSize[], what: string): string[] {
  const describe = ({ name, bytes, storedBytes, level }: CrdSize): string =>
    `${name} (${counted(bytes, 'byte')}, ${storedBytes >= STORABLE_LIMIT ? 'too large for etcd' : level})`;
  return about(crds.map(describe), 'CRD', what);
}

const HARMS: Readonly<Record<Severity, string>> = {
  'data-loss': 'can lose stored data',
  breaking: 'can refuse resources that work today',
  behaviour: 'can alter how resources are treated',
};

function aboutBreaks(breaks: readonly Break[]): string[] {
  return [...groupBy(breaks, ({ severity }) => severity)].map(([severity, same]) => {
    const byCrd = [...groupBy(same, ({ crd }) => crd)].toSorted(([, a], [, b]) => b.length - a.length);
    const places = byCrd.map(([crd, found]) => `${crd} (${found.length > 1 ? found.length : placeOf(found[0])})`);
    return `${counted(same.length, 'schema change')} ${HARMS[severity]}: ${summarize(places, 3)}.`;
  });
}

const placeOf = (found: Break | undefined): string => [found?.change, found?.path].filter(Boolean).join(' ');

/** A size that the base already had is no news. */
function sizeCautions(crds: readonly CrdSize[]): string[] {
  const risen = crds.filter(({ level, baseLevel = 'green' }) => LEVELS.indexOf(level) > LEVELS.indexOf(baseLevel));
  const outgrown = crds.filter((crd) => crd.clientSideApplyFails && !crd.baseClientSideApplyFails);
  const isCompared = crds.some(({ status }) => status !== undefined);
  return [
    ...aboutCrds(risen, isCompared ? 'reached a higher size level' : 'above the green size level'),
    ...about(
      outgrown.map(({ name }) => name),
      'CRD',
      `${isCompared ? 'became ' : ''}too large for client-side apply`,
    ),
  ];
}

function permissionCautions({ permissions }: Findings): string[] {
  const gainers = permissions
    .map(({ subject, gained, rolesGained }) => ({
      name: subject.replace(/^ServiceAccount (.*\/)?/, ''),
      concerns: unique([...gained.flatMap(({ concern }) => concern ?? []), ...rolesGained]),
      hasGained: gained.length + rolesGained.length > 0,
    }))
    .filter(({ hasGained }) => hasGained);
  const sensitive = gainers.filter(({ concerns }) => concerns.length > 0);
  const ordinary = gainers.filter(({ concerns }) => concerns.length === 0);
  return [
    ...about(
      sensitive.map(({ name, concerns }) => `${name} (${summarize(concerns)})`),
      'account',
      'gained sensitive rights',
    ),
    ...about(
      ordinary.map(({ name }) => name),
      'account',
      'gained ordinary rights',
    ),
  ];
}

function changeCautions({ risks, recreated, kept, operatorChanges, breaks }: Findings): string[] {
  const objects = (found: readonly ObjectFinding[]): string[] => found.map(({ object }) => object);
  const pods = risks.filter(({ kind }) => kind === 'privileged-pod');
  const webhooks = risks.filter(({ kind }) => kind === 'fail-closed-webhook');
  const removed = operatorChanges.filter(({ change }) => change === 'removed').map(({ name }) => name);
  const accepted = breaks.filter(({ allowed }) => allowed).map(({ crd }) => crd);
  return [
    ...about(objects(pods), 'workload', 'gained Pod privileges'),
    ...about(objects(webhooks), 'object', 'gained a fail-closed webhook'),
    ...about(objects(recreated.filter(({ stalls }) => stalls)), 'object', 'will stall the update'),
    ...about(objects(recreated.filter(({ stalls }) => !stalls)), 'object', 'must be deleted and created again'),
    ...about(objects(kept), 'object', 'left the payload and will stay in the cluster'),
    ...about(removed, 'operator', 'removed'),
    ...about(accepted, 'CRD', 'with accepted schema breaks'),
  ];
}

function offGraphCaution({ operator, before, after, between }: SkippedEdge): string {
  const passed = between.length > 0 ? ` Between them: ${summarize(between, 12)}.` : '';
  return `The upgrade graph of ${operator} has no edge from ${before} to ${after}.${passed}`;
}

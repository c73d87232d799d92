import { expect, test } from 'vitest';
import { compareCrds, dropsValues, type SchemaBreak } from '../../core/crd/changes.ts';
import { dataChecksOf, type Inspection } from '../../core/crd/data-check.ts';
import { isWithin, pathTo } from '../../core/crd/paths.ts';
import { at, equal, isObject, stringifyJson, type Path } from '../../core/json/json.ts';
import { startCluster } from '../support/cluster.ts';
import { EXTENSIONS } from './pairs.ts';
import { Trial, type Observation, type Result, type Setting } from './trial.ts';

const IS_SOAK = Boolean(process.env['BINDATA_SOAK']);
const PAIRS = IS_SOAK ? 2000 : 150;
const PAIRS_IN_A_CRD = IS_SOAK ? 120 : 40;
const FIRST_SEED = Number(process.env['BINDATA_SEED'] ?? 1);
const SETTINGS: Setting[] = [
  'plain',
  'from v1beta1',
  'defaults came later',
  'new storage version',
  'root stops preserving',
];

/** The outermost places whose value is gone or different. */
function lost(was: any, now: any, place: Path = []): Path[] {
  const isAlike = Array.isArray(was) ? Array.isArray(now) : isObject(was) && isObject(now);
  if (!isAlike) return equal(was, now) ? [] : [place];
  const steps = Array.isArray(was) ? [...was.keys()] : Object.keys(was);
  return steps.flatMap((step) => lost(was[step], at(now, step), [...place, step]));
}

function lossesIn({ was, now, written = now }: Observation): Path[] {
  if (!now) return [];
  const content = { ...was, apiVersion: undefined, metadata: undefined };
  const places = [now, written].flatMap((later) =>
    lost(content, { ...later, apiVersion: undefined, metadata: undefined }),
  );
  return [...new Map(places.map((place) => [stringifyJson([...place]), place])).values()];
}

/** In the metadata of an embedded resource, an empty value and none are the same. */
const isBlankMetadata = (resource: any, place: Path): boolean =>
  place.includes('metadata') && [null, '', 0, {}, []].some((blank) => equal(blank, at(resource, ...place)));

/** A break's path has `*` for any key of a map. */
function covers({ path }: SchemaBreak, place: Path): boolean {
  const steps = path.match(/\[\]|(?:\\.|[^.[\\])+/g) ?? [];
  return steps.every((step, i) => i < place.length && (step === '*' || step === pathTo([place[i]])));
}

const pathIn = (sentence: string): string => sentence.split(' ')[0];

function reportFaults(breaks: SchemaBreak[], { was, refusal }: Observation, losses: Path[]): string[] {
  const tells = (found: SchemaBreak, place: Path): boolean => {
    const isNull = at(was, ...place) === null && found.severity === 'breaking';
    return covers(found, place) && (dropsValues(found) || isNull || found.change === 'default-changed');
  };
  const warns = breaks.some(({ severity, change }) => severity !== 'behaviour' || change === 'default-changed');
  return [
    ...losses
      .filter((place) => !breaks.some((found) => tells(found, place)))
      .map((place) => `the report misses the loss of ${pathTo(place)}`),
    ...(refusal !== undefined && !warns ? ['the report misses the refusal'] : []),
  ];
}

async function checkFaults(said: Inspection, seen: Observation, losses: Path[]): Promise<string[]> {
  if (!seen.now)
    return said.losses.length + said.refusals.length > 0 ? [] : ['the check misses that it cannot be read'];
  const [dropped, doubted] = [
    said.losses.map(pathIn),
    said.undecided.filter((one) => one.includes('a default')).map(pathIn),
  ];
  const isTold = (path: string): boolean => dropped.includes(path) || doubted.some((other) => isWithin(path, other));
  // A resource that cannot be written does not show the defaults that a write would fill in.
  const isSeen = (loss: string): boolean =>
    lossesIn(seen).map(pathTo).includes(pathIn(loss)) || (!seen.written && loss.endsWith('its default'));
  // Validation lets a list pass for a string with a format, but server-side apply does not.
  const isMistyped = async () =>
    said.refusals.every((one) => one.endsWith('must be string')) && (await seen.failsToApply());
  // A default that was never stored is gone or changed. The check has to judge it as if it had been stored.
  const wasOnlyShown = lossesIn(seen).some((place) => doubted.some((other) => isWithin(pathTo(place), other)));
  const [isRefused, blocks] = [seen.refusal !== undefined, said.refusals.length > 0];
  return [
    ...losses
      .map(pathTo)
      .filter((path) => !isTold(path))
      .map((path) => `the check misses the loss of ${path}`),
    ...said.losses.filter((loss) => !isSeen(loss)).map((loss) => `the check wrongly says that ${loss}`),
    ...(isRefused && !blocks && said.undecided.length === 0 ? ['the check misses the refusal'] : []),
    ...(!isRefused && blocks && !wasOnlyShown && !(await isMistyped())
      ? [`the check wrongly says that ${said.refusals[0]}`]
      : []),
  ];
}

test(
  `the report and the data check agree with the API server on ${PAIRS} pairs of schemas`,
  { timeout: 3_600_000 },
  async () => {
    const cluster = await startCluster({ certManager: false });
    const counts = {
      pairs: 0,
      resources: 0,
      losses: 0,
      refusals: 0,
      keptWhole: 0,
      undecided: 0,
      harmedButOnlyUndecided: 0,
    };
    const [faults, used] = [[] as string[], new Set<string>()];

    async function judge({ live, next, before, after, observations }: Result, where: string): Promise<void> {
      const [breaks, checks] = [compareCrds(live, next), dataChecksOf(live, next)];
      counts.pairs++;
      for (const keyword of EXTENSIONS) if (stringifyJson([before, after]).includes(keyword)) used.add(keyword);
      for (const seen of observations) {
        const inspections = checks.map(({ inspect }) => inspect(seen.was));
        const all = (sort: keyof Inspection) => inspections.flatMap((one) => one[sort]);
        const said = { losses: all('losses'), refusals: all('refusals'), undecided: all('undecided') };
        const losses = lossesIn(seen).filter((place) => !isBlankMetadata(seen.was, place));
        const isHarmed = losses.length > 0 || seen.refusal !== undefined;
        counts.resources++;
        counts.losses += Number(losses.length > 0);
        counts.refusals += Number(seen.refusal !== undefined);
        counts.keptWhole += Number(!isHarmed);
        counts.undecided += Number(said.undecided.length > 0);
        counts.harmedButOnlyUndecided += Number(isHarmed && said.losses.length + said.refusals.length === 0);
        const found = [...reportFaults(breaks, seen, losses), ...(await checkFaults(said, seen, losses))];
        const [was, now] = [seen.was, seen.now].map((one) => ({
          ...one,
          apiVersion: undefined,
          kind: undefined,
          metadata: undefined,
        }));
        if (found.length > 0)
          faults.push(
            `${where}: ${found.join('; ')}. ${stringifyJson({ before, after, was, now, refusal: seen.refusal })}`,
          );
      }
    }

    // The server holds back every creation for two seconds while a CRD is new, so several trials run at once.
    for (let seed = FIRST_SEED; counts.pairs < PAIRS; seed += SETTINGS.length) {
      const trials = SETTINGS.map((setting, i) => new Trial(cluster, seed + i, setting).run(PAIRS_IN_A_CRD));
      for (const [i, results] of (await Promise.all(trials)).entries()) {
        for (const result of results) await judge(result, `seed ${seed + i}, ${SETTINGS[i]}`);
      }
    }

    console.log(counts);
    expect(faults.slice(0, 20), `${faults.length} resources in all`).toEqual([]);
    expect([...used].toSorted()).toEqual(EXTENSIONS.toSorted());
    expect(Math.min(counts.losses, counts.refusals, counts.keptWhole)).toBeGreaterThan(counts.resources / 10);
    expect(counts.undecided).toBeLessThan(counts.resources / 20);
  },
);

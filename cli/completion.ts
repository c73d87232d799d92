import { homedir } from 'node:os';
import { Argument, type Command, type Option } from 'commander';
import { printResult } from './output.ts';

/** Each asks the program, so that it never falls behind the commands. With no answer, the shell offers files. */
const SCRIPTS = {
  bash: `_bindata() {
  mapfile -t COMPREPLY < <("$1" __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _bindata bindata`,
  zsh: `#compdef bindata
_bindata() {
  local -a found=(\${(f)"$("$words[1]" __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else compset -P '--*='; _files; fi
}
if [[ $funcstack[1] == _bindata ]]; then _bindata; else compdef _bindata bindata; fi`,
  fish: `function __bindata
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l found ($words[1] __complete -- $words[2..] "$current" 2>/dev/null)
  set -l flag (string match -r -- '^--[^=]*=' "$current")
  set -q found[1]; or set found "$flag"(__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$current"))
  printf '%s\\n' $found
end
complete -c bindata -f -a '(__bindata)'`,
};

const LOOKUP_MS = 2000;
const FLAG_WITH_VALUE = /^(--[\w-]+)=(.*)$/;

/** Each flag and each value as one word. Bash splits them at =, : and @, which the names of contexts are full of. */
function wordsOf(typed: readonly string[]): string[] {
  const isBreak = (word = ''): boolean => /^[=:@]+$/.test(word);
  const joined = typed.reduce<string[]>(
    (words, word, place) =>
      place > 0 && (isBreak(word) || isBreak(typed[place - 1]))
        ? words.with(-1, `${words.at(-1)}${word}`)
        : [...words, word],
    [],
  );
  return joined.flatMap((word) => FLAG_WITH_VALUE.exec(word)?.slice(1) ?? word);
}

async function installationNames(words: readonly string[]): Promise<string[]> {
  const given = (flag: string): string | undefined =>
    words.includes(flag) ? words[words.indexOf(flag) + 1]?.replace(/^~(?=\/)/, homedir()) : undefined;
  const [{ connect }, { listInstallations }] = await Promise.all([
    import('../controller/kube/client.ts'),
    import('../controller/commands/status.ts'),
  ]);
  const client = connect({ kubeconfig: given('--kubeconfig'), context: given('--context') });
  return (await listInstallations(client.until(AbortSignal.timeout(LOOKUP_MS)))).map(({ name }) => name);
}

async function candidates(program: Command, before: readonly string[], current: string): Promise<readonly string[]> {
  const help = program.createHelp();
  const command = program.commands.find((it) => it.name() === before[0]) ?? program;
  const options = help.visibleOptions(command);
  const takingValue = (word: string | undefined): Option | undefined =>
    options.find(({ long, short, required }) => required && word !== undefined && [long, short].includes(word));
  const option = takingValue(before.at(-1));
  if (option) return option.argChoices ?? [];
  if (current.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
  if (command === program) return help.visibleCommands(program).map((it) => it.name());
  const given = before.filter((word, place) => place > 0 && !word.startsWith('-') && !takingValue(before[place - 1]));
  const argument = command.registeredArguments[given.length];
  // A cluster that is away must not spoil the prompt.
  return argument?.name() === 'name' ? installationNames(before).catch(() => []) : (argument?.argChoices ?? []);
}

export function addCompletionCommand(program: Command): void {
  program
    .command('completion')
    .description('print the script that completes commands, flags and Installations in a shell')
    .addArgument(new Argument('<shell>', 'the shell').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => printResult(SCRIPTS[shell]));

  program.command('__complete [words...]', { hidden: true }).action(async (typed: string[]) => {
    const words = wordsOf(typed);
    const current = words.at(-1) ?? '';
    const found = (await candidates(program, words.slice(0, -1), current)).filter((word) => word.startsWith(current));
    const flag = FLAG_WITH_VALUE.exec(typed.at(-1) ?? '')?.[1];
    printResult(found.map((word) => (flag ? `${flag}=${word}` : word)).join('\n'));
  });
}

package dev.singleinstance.published;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A page at the root, such as the README, or under {@code docs}.
 *
 * @param prose the page's lines, with those of its fenced blocks left empty
 */
record ManualPage(Path path, List<String> prose, List<Block> blocks) {

    /** A fenced block. Its first line is the one after the fence, counted from 1.
     *
     * @param source the file that it is an excerpt of, which a comment before the fence names: {@code <!-- from path -->}
     */
    record Block(String language, int firstLine, String text, Optional<Path> source) {}

    private static final Pattern FROM = Pattern.compile("<!-- from (\\S+) -->");
    private static final Path ROOT = Path.of("..");

    static List<ManualPage> all() throws IOException {
        List<ManualPage> pages = new ArrayList<>();
        try (Stream<Path> atRoot = Files.list(ROOT);
                Stream<Path> inDocs = Files.walk(ROOT.resolve("docs"))) {
            for (Path file : Stream.concat(atRoot, inDocs)
                    .filter(ManualPage::isPage)
                    .sorted()
                    .toList()) {
                pages.add(read(file));
            }
        }
        return pages;
    }

    static boolean isPage(Path file) {
        return file.toString().endsWith(".md");
    }

    static ManualPage read(Path file) throws IOException {
        List<String> lines = Files.readAllLines(file);
        List<String> prose = new ArrayList<>();
        List<Block> blocks = new ArrayList<>();
        int opened = -1;
        for (int i = 0; i < lines.size(); i++) {
            boolean fence = lines.get(i).strip().startsWith("```");
            prose.add(fence || opened >= 0 ? "" : lines.get(i));
            if (fence && opened < 0) {
                opened = i;
            } else if (fence) {
                String text = String.join("\n", lines.subList(opened + 1, i)) + "\n";
                blocks.add(new Block(
                        lines.get(opened).strip().substring(3),
                        opened + 2,
                        text,
                        Optional.of(FROM.matcher(opened == 0 ? "" : lines.get(opened - 1)))
                                .filter(Matcher::matches)
                                .map(from -> ROOT.resolve(from.group(1)))));
                opened = -1;
            }
        }
        if (opened >= 0) {
            throw new AssertionError(file + ":" + (opened + 1) + ": the block is never closed");
        }
        return new ManualPage(file, prose, blocks);
    }

    List<Block> blocks(String language) {
        return blocks.stream()
                .filter(block -> block.language().equals(language))
                .toList();
    }

    /** A place for a message, such as {@code docs/guide/jobs.md:12}. */
    String at(long line) {
        return ROOT.relativize(path) + ":" + line;
    }
}

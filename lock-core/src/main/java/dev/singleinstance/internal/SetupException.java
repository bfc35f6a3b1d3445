package dev.singleinstance.internal;

/** A mistake in an annotation or a property, which stops start-up. */
public final class SetupException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final String problem;
    private final String fix;

    /** The problem names the method or property and the bad value. Both are whole sentences. */
    public SetupException(String problem, String fix) {
        super(problem + " " + fix);
        this.problem = problem;
        this.fix = fix;
    }

    public String problem() {
        return problem;
    }

    public String fix() {
        return fix;
    }
}

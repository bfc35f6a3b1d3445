package dev.singleinstance.internal.declaration;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.SingleInstance;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.AnnotationVisitor;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/** Tells an attribute of {@code @SingleInstance} that is written out with its default value from one that is left out. Reflection cannot. */
final class WrittenAttributes extends ClassVisitor {

    private final @Nullable Method method;
    private final String annotation;
    private final String attribute;
    private boolean found;

    private WrittenAttributes(@Nullable Method method, Class<?> annotation, String attribute) {
        super(SpringAsmInfo.ASM_VERSION);
        this.method = method;
        this.annotation = Type.getDescriptor(annotation);
        this.attribute = attribute;
    }

    /** Looks at the method, and at each of the application's own annotations that lead from there to ours. */
    static boolean include(Method guarded, String attribute) {
        MergedAnnotation<?> ours = MergedAnnotations.from(guarded, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(SingleInstance.class);
        for (MergedAnnotation<?> link = ours; link != null; link = link.getMetaSource()) {
            MergedAnnotation<?> outer = link.getMetaSource();
            Method method = outer == null ? (Method) link.getSource() : null;
            Class<?> host =
                    outer != null ? outer.getType() : requireNonNull(method).getDeclaringClass();
            WrittenAttributes visitor = new WrittenAttributes(method, link.getType(), attribute);
            try (InputStream code = host.getResourceAsStream(ClassUtils.getClassFileName(host))) {
                // A native image has no class files.
                if (code != null) {
                    new ClassReader(code).accept(visitor, ClassReader.SKIP_CODE);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            if (visitor.found) {
                return true;
            }
        }
        return false;
    }

    @Override
    public @Nullable AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
        return !descriptor.equals(annotation)
                ? null
                : new AnnotationVisitor(api) {
                    @Override
                    public void visit(String name, Object value) {
                        found |= name.equals(attribute);
                    }

                    @Override
                    public void visitEnum(String name, String type, String value) {
                        visit(name, value);
                    }
                };
    }

    @Override
    public @Nullable MethodVisitor visitMethod(
            int access, String name, String descriptor, String signature, String[] exceptions) {
        boolean wanted =
                method != null && name.equals(method.getName()) && descriptor.equals(Type.getMethodDescriptor(method));
        return !wanted
                ? null
                : new MethodVisitor(api) {
                    @Override
                    public @Nullable AnnotationVisitor visitAnnotation(String type, boolean visible) {
                        return WrittenAttributes.this.visitAnnotation(type, visible);
                    }
                };
    }
}
